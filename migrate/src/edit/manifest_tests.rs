//! Seeded random manifests, in every spelling that TOML allows, against what the edit must mean.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;

type Pairs = BTreeMap<String, String>;

const TABLES: [&str; 4] = [
    "dependencies",
    "dev-dependencies",
    "workspace.dependencies",
    "target.'cfg(any(unix, a = \"b,{\"))'.build-dependencies",
];

/// A manifest with one dependency on tokio, and that dependency's keys.
fn manifest(rng: &mut Rng) -> (String, Pairs) {
    let key = rng.choice(["tokio", "\"tokio\"", "rt"]).unwrap();
    let mut pairs = match rng.u8(..3) {
        0 => vec![("git", "\"https://example.com/a\""), ("branch", "'b'"), ("version", "\"1\"")],
        _ => vec![("version", "\"~1.47\"")],
    };
    pairs.extend((key == "rt").then_some(("package", "\"tokio\"")));
    pairs.extend(rng.bool().then_some(("optional", "true")));
    pairs.extend(rng.bool().then_some(("default-features", "false")));
    let lists = ["[]", "[\"rt\"]", "[ # comment\n  \"rt\", # comment\n]"];
    pairs.extend(rng.choice(lists).filter(|_| rng.bool()).map(|list| ("features", list)));
    rng.shuffle(&mut pairs);

    let (table, equals) = (rng.choice(TABLES).unwrap(), rng.choice([" = ", "=", "\t=  "]).unwrap());
    let each = |prefix: &str, end: &str| -> String {
        pairs.iter().map(|(name, value)| format!("{prefix}{name}{equals}{value}{end}")).collect()
    };
    let inline = |prefix: &str| each(prefix, ", ").trim_end_matches(", ").to_owned();
    let body = match rng.u8(..7) {
        0 if pairs.len() == 1 => format!("[{table}]\n{key}{equals}{} # comment\n", pairs[0].1),
        1 => format!("[{table}.{key}] # comment\n{}", each("  ", " # comment\n")),
        2 => format!("[{table}]\n{}other = \"1\"\n", each(&format!("{key} . "), "\n# comment\n")),
        3 => format!("{table} = {{ other = \"1\", {} }}\n", inline(&format!("{key}."))),
        4 => format!("[{table}]\n{key} = {{\n{}}}\n", each("    ", ", # comment\n")),
        _ => format!("[{table}]\nother = \"1\" # comment\n{key} = {{{}}}\n", inline("")),
    };
    let patches = [
        "",
        "[patch.crates-io] # comment\n",
        "[patch.crates-io]\n# comment\nother = { path = \"o\" }\n",
        "[patch.crates-io.other]\npath = \"o\"\n",
        "[patch]\ncrates-io.other.path = \"o\"\n",
        "[patch]\ncrates-io = {}\n",
        "[patch]\ncrates-io = { other = { path = \"o\" } }\n",
    ];
    let mut text =
        format!("# comment é\n{body}\n{}[package]\nname = \"a\"\n", rng.choice(patches).unwrap());
    if rng.bool() {
        text.pop();
    }
    if rng.bool() {
        text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    }
    let document: String =
        pairs.iter().map(|(name, value)| format!("{name} = {value}\n")).collect();
    (text, meaning(Text::parse(&document).unwrap().root()))
}

/// The keys of a dependency, without their spelling.
fn meaning(item: &Item) -> Pairs {
    let plain = |item: &Item| match (item.as_array(), item.as_str()) {
        (Some(list), _) => list.iter().filter_map(|it| it.as_str()).collect(),
        (_, Some(text)) => text.to_owned(),
        _ => item.as_bool().unwrap().to_string(),
    };
    match item.as_table_like() {
        Some(table) => table.iter().map(|(key, item)| (key.to_owned(), plain(item))).collect(),
        None => [("version".to_owned(), plain(item))].into(),
    }
}

fn assert_form_is_kept(before: &str, after: &str) {
    for kept in ["comment", "\u{feff}", "other", "name = \"a\""] {
        assert_eq!(before.matches(kept).count(), after.matches(kept).count(), "{before}\n{after}");
    }
    let crlf = if before.contains('\r') { after.matches('\n').count() } else { 0 };
    assert_eq!(after.matches("\r\n").count(), crlf, "{before}\n{after}");
}

#[test]
fn a_rename_means_the_same_in_every_spelling_and_keeps_the_rest() {
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let (before, mut expected) = manifest(&mut rng);
        let address = match rng.bool() {
            true => vec![("path", "../tō \"kai\" d'o\\".to_owned())],
            false => vec![("git", "https://example.com/t".to_owned()), ("rev", "abc".to_owned())],
        };
        let mut text = Text::parse(&before).unwrap();
        let entry = entries(&text).pop().unwrap();
        rename(&mut text, &entry, &address).unwrap_or_else(|cause| panic!("{before}\n{cause}"));

        expected.retain(|key, _| !SOURCE_KEYS.contains(&key.as_str()));
        expected.extend(address.into_iter().map(|(key, value)| (key.to_owned(), value)));
        expected.insert("package".to_owned(), "tokaido".to_owned());
        if expected.contains_key("default-features")
            && expected.get("features").is_none_or(String::is_empty)
        {
            expected.insert("features".to_owned(), "std".to_owned());
        }
        assert_eq!(meaning(text.get(&entry.route()).unwrap()), expected, "seed {seed}: {before}");
        assert_form_is_kept(&before, &text.finish());
    }
}

#[test]
fn a_patch_means_the_same_in_every_spelling_and_keeps_the_rest() {
    for seed in 0..1000 {
        let (before, mut expected) = manifest(&mut Rng::with_seed(seed));
        let mut text = Text::parse(&before).unwrap();
        let entry = entries(&text).pop().unwrap();
        widen(&mut text, &entry, &Version::new(1, 999, 0)).unwrap();
        add_patch(&mut text, &vec![("path", "t".to_owned())])
            .unwrap_or_else(|cause| panic!("{before}\n{cause}"));

        expected.values_mut().for_each(|value| *value = value.replace('~', ""));
        assert_eq!(meaning(text.get(&entry.route()).unwrap()), expected, "seed {seed}: {before}");
        let patch = meaning(text.get(&["patch", "crates-io", "tokio"]).unwrap());
        assert_eq!(patch, [("path".to_owned(), "t".to_owned())].into(), "seed {seed}: {before}");
        assert_form_is_kept(&before, &text.finish());
    }
}

#[test]
fn a_damaged_manifest_is_refused_or_stays_valid() {
    let mut edited = 0;
    for seed in 0..4000 {
        let mut rng = Rng::with_seed(seed);
        let mut chars: Vec<char> = manifest(&mut rng).0.chars().collect();
        let at = rng.usize(..chars.len());
        chars.splice(
            at..=at,
            rng.choice("[]{}\"'.,=#1é \n".chars().collect::<Vec<_>>()).filter(|_| rng.bool()),
        );
        let Ok(mut text) = Text::parse(&String::from_iter(chars)) else { continue };
        let address = vec![("path", "t".to_owned())];
        for entry in entries(&text) {
            let _ = widen(&mut text, &entry, &Version::new(1, 999, 0));
            edited += usize::from(rename(&mut text, &entry, &address).is_ok());
        }
        let _ = add_patch(&mut text, &address);
        assert!(Text::parse(&text.finish()).is_ok(), "seed {seed}");
    }
    assert!(edited > 500, "only {edited} damaged manifests reached the editor");
}

#[test]
fn a_requirement_widens_no_further_than_it_must() {
    let cases = [
        ("1", "1"),
        ("*", "*"),
        ("~1.55", "1.55"),
        ("~1.47", "1.47"),
        ("=1.47.1", "1.47.1"),
        ("1.47.*", "1.47"),
        (">=1.20, <1.50", "1.20"),
        ("<1.50", "1"),
        (">=0.2, <1.50", "1"),
        ("1.56", "1.56"),
        ("=1.55.1", "1.55.1"),
        ("0.2", "0.2"),
        ("2", "2"),
    ];
    for (old, new) in cases {
        let mut text = Text::parse(&format!("dependencies.tokio = \"{old}\"")).unwrap();
        let entry = entries(&text).pop().unwrap();
        widen(&mut text, &entry, &Version::new(1, 999, 0)).unwrap();
        assert_eq!(text.finish(), format!("dependencies.tokio = \"{new}\""));
    }
}
