use std::error::Error;
use std::fmt::Display;
use std::process::{ExitCode, Termination};
use std::time::Duration;

use tokaido::runtime::{Handle, RuntimeFlavor};

#[tokaido::test]
async fn a_test_runs_on_the_current_thread_by_default() {
    assert_eq!(Handle::current().runtime_flavor(), RuntimeFlavor::CurrentThread);
}

#[test]
fn main_runs_on_a_pool_by_default() {
    #[tokaido::main]
    async fn flavor() -> RuntimeFlavor {
        Handle::current().runtime_flavor()
    }
    assert_eq!(flavor(), RuntimeFlavor::MultiThread);
}

#[::tokaido::test(flavor = "multi_thread", worker_threads = 3, name = "a \"b\"")]
async fn the_arguments_reach_the_builder() {
    assert_eq!(Handle::current().metrics().num_workers(), 3);
    assert_eq!(Handle::current().name(), Some("a \"b\""));
}

#[cfg(feature = "test-util")]
#[cfg_attr(test, tokaido::test(start_paused = true))]
async fn a_paused_clock_skips_a_long_sleep() {
    let start = tokaido::time::Instant::now();
    tokaido::time::sleep(Duration::from_secs(86_400)).await;
    assert_eq!(start.elapsed().as_secs(), 86_400);
}

#[tokaido::test]
async fn select_yields_when_the_budget_is_spent() {
    let other = tokaido::spawn(async {});
    let mut rounds = 0;
    while !other.is_finished() {
        tokaido::select! {
            biased;
            () = tokaido::task::coop::consume_budget() => rounds += 1,
            () = std::future::ready(()) => panic!("won against a branch that was out of budget"),
        }
    }
    assert!(rounds > 1);
}

mod renamed {
    use tokaido as engine;
    use tokaido::test as async_test;

    #[async_test(crate = "engine")]
    async fn the_crate_may_have_any_name() {
        assert_eq!(engine::spawn(async { 1 }).await.unwrap(), 1);
    }
}

mod re_exported {
    use tokaido as tokio;

    mod facade {
        pub(super) use tokaido::test;
    }

    #[facade::test]
    async fn an_attribute_that_is_re_exported_alone_finds_tokio() {
        assert_eq!(tokio::spawn(async { 1 }).await.unwrap(), 1);
    }
}

#[test]
fn any_signature_is_kept() {
    struct Counter(u8);

    impl Counter {
        /// Docs, attributes and a receiver.
        #[tokaido::main(flavor = "current_thread")]
        #[inline]
        pub(crate) async fn add<F: Fn(u8) -> u8, const N: usize>(
            &mut self,
            (f, _): (F, [u8; N]),
        ) -> &u8
        where
            for<'a> &'a F: Sized,
        {
            #![allow(unused_variables)]
            let unused = ();
            self.0 += f(N as u8);
            &self.0
        }
    }

    #[tokaido::main(flavor = "current_thread")]
    async fn opaque(body: u8, output: u8) -> Option<impl Display> {
        Some(body.checked_add(output)? * 2)
    }

    #[tokaido::main(flavor = "current_thread")]
    async fn coerced(early: bool) -> Result<Box<dyn Display>, Box<dyn Error>> {
        if early {
            return Ok(Box::new("early"));
        }
        Ok(Box::new("7".parse::<u8>()?))
    }

    #[tokaido::main(flavor = "current_thread")]
    async fn diverges() -> ! {
        panic!("expected")
    }

    assert_eq!(*Counter(1).add((|n| n * 2, [0; 3])), 7);
    assert_eq!(opaque(1, 2).unwrap().to_string(), "6");
    assert_eq!(coerced(true).unwrap().to_string(), "early");
    assert_eq!(coerced(false).unwrap().to_string(), "7");
    assert!(std::panic::catch_unwind(|| diverges()).is_err());
}

#[tokaido::test]
async fn a_test_may_return_an_opaque_type() -> impl Termination {
    if Handle::try_current().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

#[test]
fn a_function_may_be_put_together_by_another_macro() {
    macro_rules! from_parts {
        ($(#[$meta:meta])* $vis:vis $name:ident, $flavor:literal, $type:ty, $body:block) => {
            #[tokaido::main(flavor = $flavor)]
            $(#[$meta])*
            $vis async fn $name() -> $type $body
        };
    }
    macro_rules! from_item {
        ($item:item) => {
            #[tokaido::main(flavor = "local")]
            $item
        };
    }
    macro_rules! doubling {
        ($name:ident, $value:expr) => {
            #[tokaido::main(flavor = "local")]
            async fn $name() -> u8 {
                $value * 2
            }
        };
    }
    from_parts!(#[must_use] pub one, "current_thread", Vec<u8>, { vec![1] });
    from_item!(
        async fn two() -> u8 {
            2
        }
    );
    doubling!(six, 1 + 2);
    assert_eq!((one(), two(), six()), (vec![1], 2, 6));
}

#[test]
fn the_runtime_is_shut_down_when_the_function_returns() {
    #[tokaido::main(worker_threads = 1)]
    async fn leave_a_task(held: std::sync::Arc<()>) {
        tokaido::spawn(async move {
            tokaido::time::sleep(Duration::MAX).await;
            drop(held);
        });
    }
    let shared = std::sync::Arc::new(());
    leave_a_task(shared.clone());
    assert_eq!(std::sync::Arc::strong_count(&shared), 1);
}
