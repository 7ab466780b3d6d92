//! Finding the runtime's crate, for want of a `$crate` in procedural macros.

/// The crate's path, as far as the source text of the attribute tells.
///
/// Only a path that ends in one of our names is believed. Any other may lead to a module that
/// re-exports the attribute alone, and programs that use one count on `tokio` being in scope.
pub(crate) fn from_attribute(source: Option<&str>) -> String {
    let source: String = source.unwrap_or_default().split_whitespace().collect();
    // Under `cfg_attr` the text has no brackets.
    let source = source.trim_start_matches("#[");
    let written = source.split(['(', '[', '{', ']']).next().unwrap_or_default();
    let path = written.rsplit_once("::").map_or("", |(path, _attribute)| path);
    let is_ours = matches!(path.rsplit("::").next(), Some("tokio" | "tokaido"));
    if is_ours && is_path(path) { path } else { "tokio" }.to_owned()
}

/// Whether `text` is identifiers joined by `::`.
pub(crate) fn is_path(text: &str) -> bool {
    let text = text.trim();
    text.strip_prefix("::").unwrap_or(text).split("::").all(|segment| {
        let segment = segment.trim();
        let name = segment.strip_prefix("r#").unwrap_or(segment);
        name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && name.chars().all(|character| character.is_alphanumeric() || character == '_')
    })
}

#[cfg(test)]
mod tests {
    use super::from_attribute;

    #[test]
    fn a_written_path_is_used_only_if_it_names_the_crate() {
        for (source, path) in [
            ("#[tokaido::main]", "tokaido"),
            ("# [ :: tokaido :: test ( name = \"a::b\" ) ]", "::tokaido"),
            ("tokaido::test(flavor = \"local\")", "tokaido"),
            ("#[framework::tokio::main]", "framework::tokio"),
            ("#[framework::main]", "tokio"),
            ("#[main]", "tokio"),
            ("#[$crate::tokio::main]", "tokio"),
            ("#[$attribute]", "tokio"),
            ("", "tokio"),
        ] {
            assert_eq!(from_attribute(Some(source)), path, "{source}");
        }
        assert_eq!(from_attribute(None), "tokio");
    }
}
