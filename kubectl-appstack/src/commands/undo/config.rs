//! The ConfigMaps' part of `undo`.

use appstack::AppStack;
use appstack::release::Revision;
use appstack::release::config::{self, snapshot_name};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::batch::v1::CronJob;
use k8s_openapi::api::core::v1::Pod;
use kube::api::ApiResource;
use serde_json::Value;

use crate::cluster::{Cluster, Filter};
use crate::commands::flags::{DryRun, Writing};
use crate::conversion::title;
use crate::local::terminal;
use crate::model::config_restoration::ConfigRestoration;
use crate::model::error::{Error, Result};
use crate::model::stack::Stack;
use crate::view::text::Line;

/// Enough to know whom to talk to.
const MAX_READERS: usize = 5;

/// One for each ConfigMap in which the revision's pods would now read something else.
pub async fn restorations(cluster: &Cluster, stack: &AppStack, target: &Revision) -> Result<Vec<ConfigRestoration>> {
    let mut restorations = Vec::new();
    for (name, snapshot) in &target.snapshots {
        let live = cluster.config_map(name).await?.map(|live| live.data);
        if snapshot_name(stack, name, live.as_ref().map(config::digest)) == *snapshot {
            continue;
        }
        let then = match cluster.config_map(snapshot).await? {
            Some(stored) => stored.data,
            // It was optional, and did not exist.
            None if snapshot_name(stack, name, None) == *snapshot => Value::Null,
            None => {
                return Err(Error::Refused(format!(
                    "{target} had other contents of ConfigMap {name:?}, and their snapshot {snapshot:?} was deleted; \
                     put them back by hand"
                )));
            }
        };
        let read = target.keys_read(snapshot);
        restorations.extend(ConfigRestoration::of(name, live.unwrap_or_default(), then, read.as_ref()));
    }
    Ok(restorations)
}

/// Each reason to think that the changes are not the stack's business alone.
pub async fn doubts(cluster: &Cluster, stack: &Stack, restorations: &[ConfigRestoration]) -> Result<Vec<String>> {
    // Pods stand for every other kind of workload.
    let kinds = [
        Stack::resource(),
        ApiResource::erase::<Deployment>(&()),
        ApiResource::erase::<CronJob>(&()),
        ApiResource::erase::<Pod>(&()),
    ];
    let (objects, mut doubts) = match cluster.documents(kinds, Filter::default()).await {
        Err(Error::Forbidden(denial)) => (Vec::new(), vec![format!("others may read these keys too: {denial}")]),
        listed => (listed?, Vec::new()),
    };
    for restoration @ ConfigRestoration { name, .. } in restorations {
        let readers = objects.iter().filter(|object| restoration.concerns(object, stack.name()));
        let readers: Vec<_> = readers.take(MAX_READERS).map(title).collect();
        if !readers.is_empty() {
            doubts.push(format!("others read these keys of ConfigMap {name:?} too, such as {}", readers.join(", ")));
        }
        doubts.extend(restoration.unclaimed_deletions().map(|key| {
            format!("the stack reads all of ConfigMap {name:?}, so the newer key {key:?} may be somebody else's")
        }));
    }
    Ok(doubts)
}

/// Writes nothing unless every ConfigMap and the stack's edit pass a dry-run.
pub async fn restore(
    cluster: &Cluster,
    restorations: &[ConfigRestoration],
    (before, after): (&Stack, &Stack),
    writing: &Writing,
) -> Result<()> {
    if writing.dry_run != DryRun::Client && !restorations.is_empty() {
        for restoration in restorations {
            cluster.restore_config(restoration, true).await?;
        }
        cluster.update_stack(before, after, true).await?;
    }
    for restoration in restorations {
        if writing.dry_run == DryRun::None {
            cluster.restore_config(restoration, false).await?;
        }
        terminal::tell(Line::from(format!("configmap/{} restored{}", restoration.name, writing.note())));
    }
    Ok(())
}
