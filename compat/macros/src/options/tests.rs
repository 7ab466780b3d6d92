use super::{Attribute, Flavor, Options, Runtimes};

fn tokens(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

#[test]
fn integers_are_read_in_every_notation() {
    for literal in ["16", "1_6", "16usize", "16_i32", "0x10", "0o20", "0b1_0000u8"] {
        let tokens = tokens(&format!("worker_threads = {literal}"));
        let options = Options::parse(Attribute::Main, Runtimes::All, &tokens).unwrap();
        assert_eq!(options.worker_threads.unwrap().value, 16, "{literal}");
    }
}

#[test]
fn valid_arguments_mean_the_same_in_any_order() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2_000 {
        let (name, flavor) = random
            .choice([
                ("\"current_thread\"", Flavor::CurrentThread),
                ("r\"local\"", Flavor::Local),
                ("r#\"multi_thread\"#", Flavor::MultiThread),
            ])
            .unwrap();
        let is_pool = flavor == Flavor::MultiThread;
        let workers = (is_pool && random.bool()).then(|| random.usize(1..));
        let paused = (!is_pool && random.bool()).then(|| random.bool());
        let path = random.bool().then_some("::a::r#b");

        let mut arguments = vec![format!("flavor = {name}")];
        arguments.extend(workers.map(|count| format!("worker_threads = {count}")));
        arguments.extend(paused.map(|paused| format!("start_paused = {paused}")));
        arguments.extend(path.map(|path| format!("crate = \"{path}\"")));
        random.shuffle(&mut arguments);
        let text = arguments.join(" , ") + if random.bool() { " ," } else { "" };

        let options = Options::parse(Attribute::Test, Runtimes::All, &tokens(&text)).expect(&text);
        assert_eq!(options.flavor(Attribute::Test), flavor, "{text}");
        assert_eq!(options.worker_threads.map(|given| given.value), workers, "{text}");
        assert_eq!(options.start_paused.map(|given| given.value), paused, "{text}");
        assert_eq!(options.crate_path.map(|given| given.value).as_deref(), path, "{text}");
    }
}

#[test]
fn damaged_arguments_are_refused_at_a_token_or_are_still_well_formed() {
    let valid =
        tokens(r#"flavor = "multi_thread" , worker_threads = 2 , crate = "a" , name = "n""#);
    let mut noise = tokens(
        r##"start_paused unhandled_panic core_threads local true 0 0x 0é 1.5 -1 'a' b"x" c"x" r r#x
        99999999999999999999999 "" " "é" "a::" "local" "ignore" r#""# (a) :: ; é"##,
    );
    noise.extend(valid.clone());

    let mut random = fastrand::Rng::with_seed(2);
    let (mut accepted, mut refused) = (0, 0);
    for _ in 0..50_000 {
        let mut tokens = valid.clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..tokens.len());
            let token = random.choice(&noise).unwrap().clone();
            match random.u8(..4) {
                0 => tokens[at] = token,
                1 => tokens.insert(at, token),
                2 if tokens.len() > 1 => drop(tokens.remove(at)),
                _ => tokens.truncate(at + 1),
            }
        }
        match Options::parse(Attribute::Main, Runtimes::All, &tokens) {
            Ok(options) => {
                accepted += 1;
                let mut keys = std::collections::HashSet::new();
                for argument in tokens.chunks(4) {
                    assert!(argument.len() >= 3 && argument[1] == "=", "{tokens:?}");
                    assert!(argument.get(3).is_none_or(|comma| comma == ","), "{tokens:?}");
                    assert!(keys.insert(&argument[0]), "{tokens:?}");
                }
                let is_pool = options.flavor(Attribute::Main) == Flavor::MultiThread;
                assert!(
                    options.worker_threads.is_none_or(|n| is_pool && n.value > 0),
                    "{tokens:?}"
                );
                assert!(options.start_paused.is_none() || !is_pool, "{tokens:?}");
            }
            Err(mistake) => {
                refused += 1;
                assert!(mistake.at.is_some_and(|at| at < tokens.len()), "{tokens:?}: {mistake:?}");
            }
        }
    }
    assert!(accepted > 1_000 && refused > 1_000, "{accepted} accepted, {refused} refused");
}
