//! Reads what lacks our labels, and so is not watched: a Deployment on offer, and the pods of an adopted one.

use appstack::{
    child::Offer,
    diagnosis::PodHealth,
    json,
    release::Revision,
    render::{self, ChildKind},
};
use kube::{ResourceExt, api::DynamicObject, core::Selector};

use super::fresh::Reader;
use crate::{
    api::Error,
    model::{KeptKind, Observed, Predecessor, health_of},
};

impl Reader<'_> {
    pub(super) async fn with_unlabelled(&self, observed: Observed) -> Result<Observed, Error> {
        let mut observed =
            if observed.may_have_predecessor() { self.with_predecessor(observed).await? } else { observed };
        if let Some(adopted) = observed.adopted_to_read().map(Revision::main_id) {
            let selector = Selector::try_from(render::selector(&observed.stack)).map(|selector| selector.to_string());
            let mut hashes = Vec::new();
            let with_hash = |pod: DynamicObject| (pod.labels().get("pod-template-hash").cloned(), health_of(pod));
            for (hash, pod) in self.pods(&selector.unwrap_or_default(), with_hash).await? {
                // Of the pods that the selector finds, those of no other revision are the adopted one's.
                if observed.history.with_template(pod.revision).is_none() {
                    hashes.extend(hash.filter(|_| !pod.is_over).map(|hash| (hash, pod.ready_since.is_some())));
                    observed.pods.retain(|known| known.name != pod.name);
                    observed.pods.push(PodHealth { revision: Some(adopted), ..pod });
                }
            }
            // A restart gives them two for a while.
            let ready_with = |hash| hashes.iter().filter(|(other, is_ready)| *is_ready && other == hash).count();
            observed.adopted_hash = hashes.iter().map(|(hash, _)| hash).max_by_key(|hash| ready_with(*hash)).cloned();
        }
        Ok(observed)
    }

    async fn with_predecessor(&self, mut observed: Observed) -> Result<Observed, Error> {
        let live = self.api.get(&ChildKind::Deployment.api_resource(), &self.key.name).await?;
        let exists = live.is_some();
        let Some(offer) = live.and_then(|live| Offer::of(&observed.stack, live)) else {
            return Ok(Observed { predecessor: None, is_name_taken: exists, ..observed });
        };
        // A restored Deployment's revisions and ledger came just before it. Were they not seen yet, the first write
        // would start a release or a migration that has already been made.
        if offer.restored_as.is_some() {
            observed = self.with_listed(observed, KeptKind::Revision).await?;
            observed = self.with_listed(observed, KeptKind::ConfigMap).await?;
        }
        let matches_spec = !offer.is_in(&observed.history) && self.matches_spec(&observed, &offer).await?;
        Ok(Observed { predecessor: Some(Predecessor { offer, matches_spec }.into()), ..observed })
    }

    async fn matches_spec(&self, observed: &Observed, offer: &Offer) -> Result<bool, Error> {
        let trial = json::to_value(&offer.trial(&observed.stack, observed.namespace));
        match self.api.dry_replace(&ChildKind::Deployment.api_resource(), &self.key.name, &trial).await {
            Ok(answer) => Ok(offer.is_matched_by(&answer)),
            Err(error) if matches!(error.code(), Some(400 | 422)) => Ok(false),
            Err(error) => Err(error),
        }
    }
}
