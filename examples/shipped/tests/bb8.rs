//! bb8 0.8.0 looked for an idle connection under one lock and joined the queue under the next, so a
//! connection that came back in between woke nobody. <https://github.com/djc/bb8/issues/122>

use std::convert::Infallible;
use std::time::Duration;

struct Manager;

macro_rules! manager {
    ($(#[$attribute:meta])? $bb8:ident) => {
        $(#[$attribute])?
        impl $bb8::ManageConnection for Manager {
            type Connection = ();
            type Error = Infallible;

            async fn connect(&self) -> Result<(), Infallible> {
                Ok(())
            }

            async fn is_valid(&self, _: &mut ()) -> Result<(), Infallible> {
                Ok(())
            }

            fn has_broken(&self, _: &mut ()) -> bool {
                false
            }
        }
    };
}

manager!(
    #[async_trait::async_trait]
    bb8_buggy
);
manager!(bb8_mended);

macro_rules! two_clients_share_a_connection {
    ($bb8:ident) => {{
        let builder = $bb8::Pool::builder().max_size(1).connection_timeout(Duration::from_secs(1));
        let pool = builder.build(Manager).await.unwrap();
        let held = pool.get().await.unwrap();
        let other = pool.clone();
        let client = tokio::spawn(async move { other.get().await.map(drop) });
        tokio::task::yield_now().await;
        drop(held);
        client.await.unwrap().unwrap();
    }};
}

#[tokio::test]
async fn buggy() {
    two_clients_share_a_connection!(bb8_buggy)
}

#[tokio::test]
async fn mended() {
    two_clients_share_a_connection!(bb8_mended)
}
