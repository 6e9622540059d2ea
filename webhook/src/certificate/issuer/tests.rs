//! The schedule, and what counts as a usable Secret.

use k8s_openapi::{ByteString, jiff::SignedDuration};

use super::{
    plan::{Bundle, Store},
    *,
};

const HOST: &str = "appstack-webhook.appstack-system.svc";

fn day(number: i64) -> Timestamp {
    Timestamp::from_second(1_900_000_000 + number * 86_400).unwrap()
}

fn lifetimes(certificate: &str, ca: &str) -> Lifetimes {
    Lifetimes::new(duration::parse(certificate).unwrap(), duration::parse(ca).unwrap()).unwrap()
}

fn issued_on_day_zero() -> Material {
    Material::with_new_ca(None, HOST, lifetimes("90d", "3650d"), day(0)).unwrap()
}

/// What a replica would store, if all was well on day zero.
fn next_store(lifetimes: Lifetimes, now: Timestamp) -> Option<&'static str> {
    let material = issued_on_day_zero();
    let bundle = Bundle::default().followed_by(vec![material.ca.certificate.clone()], day(0));
    let observed = Observed { stored: Some(&material), bundles: [Some(&bundle); 2], serving: Some(&material) };
    let plan = plan(observed, lifetimes, now);
    assert!(plan.serve.is_none() && plan.publish == [None, None]);
    plan.store.map(Store::describe)
}

#[test]
fn nothing_is_written_until_half_a_lifetime_has_passed() {
    let on = |number| next_store(lifetimes("90d", "3650d"), day(number));
    assert_eq!([on(0), on(44)], [None; 2]);
    assert_eq!([on(45), on(1824)], [Some("store a new certificate"); 2]);
    assert_eq!([on(1825), on(5000)], [Some("store a new CA"); 2]);
}

#[test]
fn a_shorter_lifetime_applies_at_once_and_a_longer_one_from_the_next_renewal() {
    assert_eq!(next_store(lifetimes("2d", "3650d"), day(1)), Some("store a new certificate"));
    assert_eq!(next_store(lifetimes("900d", "3650d"), day(44)), None);
    assert_eq!(next_store(lifetimes("900d", "3650d"), day(45)), Some("store a new certificate"));
}

#[test]
fn a_clock_that_is_an_hour_behind_accepts_new_certificates() {
    let material = issued_on_day_zero();
    let behind = day(0) - SignedDuration::from_hours(1);
    assert!(material.ca.certificate.is_valid_at(behind) && material.leaf.certificate.is_valid_at(behind));
}

#[test]
fn a_certificate_never_outlives_its_ca() {
    let late = issued_on_day_zero().with_new_leaf(HOST, lifetimes("90d", "3650d"), day(3640)).unwrap();
    assert_eq!(late.leaf.certificate.not_after, day(3650));
}

#[test]
fn the_secret_keeps_earlier_cas_until_they_expire() {
    for (number, authorities) in [(1825, 2), (3650, 1)] {
        let next = Material::with_new_ca(Some(&issued_on_day_zero()), HOST, lifetimes("90d", "3650d"), day(number));
        assert_eq!(Material::decode(&next.unwrap().encode(), HOST).unwrap().authorities().count(), authorities);
    }
}

#[test]
fn a_secret_is_unusable_if_any_part_is_missing_damaged_or_foreign() {
    let (data, foreign) = (issued_on_day_zero().encode(), issued_on_day_zero().encode());
    let refusal = |data, host| Material::decode(&data, host).err().unwrap().to_string();
    for key in data.keys() {
        for value in [None, Some(ByteString("text".into())), Some(foreign[key].clone())] {
            let mut damaged = data.clone();
            damaged.remove(key);
            damaged.extend(value.map(|value| (key.clone(), value)));
            assert!(refusal(damaged, HOST).contains(key));
        }
    }
    let mut mixed = data.clone();
    mixed.extend(foreign.into_iter().filter(|(key, _)| key.starts_with("tls.")));
    assert_eq!(refusal(mixed, HOST), "tls.crt is not signed by the first CA in ca.crt");
    assert_eq!(refusal(data, "other.svc"), "tls.crt is not for other.svc");
}
