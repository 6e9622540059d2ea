//! The shop's users, and what harms them.

use std::time::Duration;

use anyhow::{Result, ensure};
use appstack_tests::{Browser, Traffic};
use http::Response;

/// Eight requests a second.
pub const INTERVAL: Duration = Duration::from_millis(125);
/// Enough to keep the pace while every request runs into its timeout.
const AT_ONCE: usize = 40;
/// The shop says how long it made a page wait, so a busy machine is not taken for a slow release.
const USUAL_TIMING: &str = "db;dur=25";

/// A request that was harmed counts as failed.
pub fn visit(browser: Browser) -> Traffic {
    Traffic::of(INTERVAL, AT_ONCE, move |_| {
        // By chance: Traefik takes the pods in turn, so every tenth request would miss half of four pods.
        let (browser, path) = (browser.clone(), if fastrand::u8(..10) == 0 { "/checkout" } else { "/products" });
        async move { unharmed(browser.get(path).await?) }
    })
}

fn unharmed(page: Response<String>) -> Result<String> {
    ensure!(!page.body().is_empty(), "empty");
    ensure!(page.headers().get("server-timing").is_some_and(|timing| timing == USUAL_TIMING), "slow");
    Ok(page.into_body())
}
