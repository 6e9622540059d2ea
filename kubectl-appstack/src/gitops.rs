//! Recognizes the tools that put an object back as their source has it.

use std::fmt;

use kube::api::ObjectMeta;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Manager {
    ArgoCd,
    Flux,
    Helm { release: String },
}

impl Manager {
    pub fn of(object: &ObjectMeta) -> Option<Self> {
        let mark =
            |key: &str| [&object.annotations, &object.labels].into_iter().flatten().find_map(|marks| marks.get(key));
        let wrote = |manager: &str| {
            object.managed_fields.iter().flatten().any(|entry| entry.manager.as_deref() == Some(manager))
        };
        let has = |keys: [&str; 2]| keys.into_iter().any(|key| mark(key).is_some());
        if has(["argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance"]) || wrote("argocd-controller") {
            Some(Self::ArgoCd)
        } else if has(["kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"]) {
            Some(Self::Flux)
        } else {
            mark("meta.helm.sh/release-name").map(|release| Self::Helm { release: release.clone() })
        }
    }

    /// When it writes its own version again.
    pub fn next_turn(&self) -> &'static str {
        if matches!(self, Self::Helm { .. }) { "at its next upgrade" } else { "at its next sync" }
    }

    pub fn source(&self) -> &'static str {
        if matches!(self, Self::Helm { .. }) { "the chart's values" } else { "Git" }
    }
}

impl fmt::Display for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ArgoCd => f.write_str("Argo CD"),
            Self::Flux => f.write_str("Flux"),
            Self::Helm { release } => write!(f, "Helm release {release:?}"),
        }
    }
}
