//! Cargo's flags for features.

use super::{Package, PackageExt};

#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct Features {
    /// Features to turn on, separated by commas or spaces
    #[arg(short = 'F', long, value_name = "FEATURES")]
    features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    no_default_features: bool,
}

impl Features {
    pub(crate) const ALL: Self =
        Self { features: Vec::new(), all_features: true, no_default_features: false };
    pub(crate) const NONE: Self =
        Self { features: Vec::new(), all_features: false, no_default_features: true };

    pub(crate) fn named(&self) -> impl Iterator<Item = &str> {
        self.features.iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty())
    }

    pub(crate) fn and(&self, feature: &str) -> Self {
        let mut more = self.clone();
        more.features.push(feature.to_owned());
        more
    }

    /// The same choice, as arguments for cargo.
    pub(crate) fn flags(&self) -> Vec<&str> {
        let mut flags: Vec<&str> = self.named().flat_map(|name| ["--features", name]).collect();
        flags.extend(self.all_features.then_some("--all-features"));
        flags.extend(self.no_default_features.then_some("--no-default-features"));
        flags
    }

    /// What the choice asks of `package`. As in cargo, a name goes to each package that has it.
    pub(crate) fn asked_of<'a>(&'a self, package: &'a Package) -> Vec<&'a str> {
        let mut asked: Vec<&str> = self.named().filter_map(|it| package.own_feature(it)).collect();
        asked.extend(package.features.keys().map(String::as_str).filter(|_| self.all_features));
        asked.extend((!self.no_default_features).then_some("default"));
        asked
    }
}
