//! The user's arguments for the test programs, and the same with another choice of tests.

/// The options of Rust's harness whose value may be the next argument.
const WITH_VALUE: [&str; 7] =
    ["--skip", "--test-threads", "--color", "--format", "--logfile", "--shuffle-seed", "-Z"];

#[derive(Clone)]
pub(super) struct Arguments<'a> {
    pub(super) all: Vec<&'a str>,
    /// Each option that does not choose tests by name, with its value.
    options: Vec<&'a [String]>,
    /// Whether they choose tests by name.
    has_filter: bool,
}

impl<'a> Arguments<'a> {
    pub(super) fn new(all: &'a [String]) -> Self {
        let (mut options, mut has_filter, mut rest) = (Vec::new(), false, all);
        while let Some(first) = rest.first() {
            let length = if WITH_VALUE.contains(&first.as_str()) { 2 } else { 1 };
            let (argument, after) = rest.split_at(length.min(rest.len()));
            if !first.starts_with('-') || first.starts_with("--skip") {
                has_filter = true;
            } else if first != "--exact" {
                options.push(argument);
            }
            rest = after;
        }
        Self { all: all.iter().map(String::as_str).collect(), options, has_filter }
    }

    /// Runs the tests with these `names`, one at a time.
    pub(super) fn in_turn(&self, names: &[&'a str]) -> Vec<&'a str> {
        [self.options_but(&["--test-threads"]), vec!["--test-threads=1", "--exact"], names.into()]
            .concat()
    }

    /// Runs the test `name`. If it is not going to end, its output must not be captured.
    pub(super) fn alone(&self, name: &'a str, ends: bool) -> Vec<&'a str> {
        let mut arguments = self.options_but(&["--test-threads", "--nocapture", "--no-capture"]);
        arguments.extend(["--exact", name]);
        arguments.extend((!ends).then_some("--nocapture"));
        arguments
    }

    /// Runs the tests `kept`. With those `dropped`, they are all that the user has chosen.
    pub(super) fn narrowed(&self, kept: &[&'a str], dropped: &[&'a str]) -> Vec<&'a str> {
        if dropped.is_empty() {
            return self.all.clone();
        }
        // `--exact` would change the meaning of the user's filters, so those turn into names.
        let choice = match self.has_filter {
            true => kept.into(),
            false => dropped.iter().flat_map(|name| ["--skip", name]).collect(),
        };
        [self.options_but(&[]), vec!["--exact"], choice].concat()
    }

    fn options_but(&self, unwanted: &[&str]) -> Vec<&'a str> {
        let wanted = |option: &&[String]| !unwanted.iter().any(|it| option[0].starts_with(it));
        self.options.iter().copied().filter(wanted).flatten().map(String::as_str).collect()
    }
}
