//! `audit` follows features by itself. Here cargo checks it, on seeded random workspaces.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use serde_json::Value;

use crate::fixture::{Fixture, Outcome};

const CRATES: usize = 9;
const MEMBERS: usize = 3;
const TABLES: [&str; 7] = [
    "dependencies",
    "dependencies",
    "dependencies",
    "build-dependencies",
    "dev-dependencies",
    "target.'cfg(any(unix, windows))'.dependencies",
    "target.'cfg(target_os = \"wasi\")'.dependencies",
];

/// The end of the manifest of crate `number`, which may need the later ones. Its feature `t` turns
/// tokio on, so the crates that name tokio show which features are on.
fn tables(rng: &mut Rng, number: usize) -> String {
    let mut text = String::new();
    let mut entries = vec!["t".to_owned()];
    for other in (number + 1..CRATES).filter(|_| rng.u8(..5) < 3).collect::<Vec<_>>() {
        let key = if rng.u8(..4) == 0 { format!("k-{other}") } else { format!("c{other}") };
        let source = if other < MEMBERS {
            format!("path = \"../c{other}\"")
        } else {
            "version = \"1\"".into()
        };
        let mut is_optional = false;
        for table in BTreeSet::from([(); 2].map(|()| rng.choice(TABLES).unwrap())) {
            let optional = table != "dev-dependencies" && rng.bool();
            let features = rng.choice(["", "", "\"a\"", "\"b\"", "\"t\""]).unwrap();
            let defaults = rng.bool();
            let _ = writeln!(
                text,
                "[{table}.{key}]\npackage = \"c{other}\"\n{source}\noptional = {optional}\n\
                 default-features = {defaults}\nfeatures = [{features}]"
            );
            is_optional |= optional;
        }
        entries.extend(["a", "b", "t"].map(|feature| format!("{key}/{feature}")));
        if is_optional {
            entries.extend([key.clone(), format!("{key}?/a"), format!("{key}?/t")]);
        }
    }
    text +=
        "[dependencies.tokio]\nversion = \"1\"\noptional = true\n[features]\nt = [\"dep:tokio\"]\n";
    for feature in ["a", "b", "default"] {
        let listed: BTreeSet<_> =
            (0..rng.usize(..3)).map(|_| rng.choice(&entries).unwrap()).collect();
        let _ = writeln!(text, "{feature} = {:?}", Vec::from_iter(listed));
        entries.push(feature.to_owned());
    }
    text
}

fn users_by_audit(verdict: &Value, lists: &[&str]) -> BTreeSet<String> {
    let chains = lists.iter().flat_map(|list| verdict[list].as_array().unwrap());
    let chains = chains.map(|it| it.get("chain").unwrap_or(it).as_array().unwrap());
    chains.map(|chain| chain[chain.len() - 2]["name"].as_str().unwrap().to_owned()).collect()
}

fn users_by_cargo(app: &Fixture, member: usize, flags: &str) -> BTreeSet<String> {
    let line = format!(
        "tree --manifest-path c{member}/Cargo.toml --prefix depth -e no-proc-macro {flags}"
    );
    let tree = Outcome::of(&mut app.command(env!("CARGO"), &line));
    let (mut above, mut users) = (Vec::new(), BTreeSet::new());
    for line in tree.assert(0, &[]).stdout.lines() {
        let (depth, name) = line.split(' ').next().unwrap().split_at(1);
        above.truncate(depth.parse().unwrap());
        users.extend(above.last().filter(|_| name == "tokio").cloned());
        above.push(name.to_owned());
    }
    users
}

#[test]
fn the_crates_that_link_tokio_are_those_that_cargo_tree_shows() {
    let seeds = if std::env::var_os("TOKAIDO_TEST_FULL").is_some() { 200 } else { 8 };
    let mut answers = BTreeSet::new();
    for seed in 0..seeds {
        let (mut rng, app) = (Rng::with_seed(seed), Fixture::empty());
        let resolver = if seed % 4 == 3 { 1 } else { 2 };
        app.write(
            "Cargo.toml",
            format!("[workspace]\nmembers = [\"c*\"]\nresolver = \"{resolver}\""),
        );
        for number in 0..CRATES {
            let (name, tables) = (format!("c{number}"), tables(&mut rng, number));
            match number {
                ..MEMBERS => app.package(&name, &name, &tables, ""),
                5 => {
                    app.publish(&name, "1.0.0", &format!("[lib]\nproc-macro = true\n{tables}"), "")
                }
                _ => app.publish(&name, "1.0.0", &tables, ""),
            };
        }
        let target = rng.choice(["", "", "--target all", "--target wasm32-wasip1"]).unwrap();
        let features = rng.choice(["", "--no-default-features", "-F b"]).unwrap();
        let report = app.json(&format!("audit {target} {features}"));
        for member in 0..MEMBERS {
            let mut verdicts = report["packages"].as_array().unwrap().iter();
            let verdict = verdicts.find(|it| it["package"] == format!("c{member}")).unwrap();
            for (lists, flags) in [
                (&["linked"][..], format!("-e normal {features}")),
                (&["linked", "feature_only", "test_only"], "-e normal,dev --all-features".into()),
            ] {
                let expected = users_by_cargo(&app, member, &format!("{flags} {target}"));
                let found = users_by_audit(verdict, lists);
                assert_eq!(found, expected, "seed {seed}, c{member}, {flags} {target}");
                answers.insert(expected);
            }
        }
    }
    assert!(answers.len() > 10, "the workspaces are too much alike: {answers:?}");
}
