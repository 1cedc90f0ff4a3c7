//! Provers in processes of their own, up and down. One that lies is tested in the gate.

use rustix::process::Signal;
use serde_json::json;

use crate::{
    DENIED, UNAVAILABLE, assert_has,
    site::{CARD, Running, Site},
};

pub(crate) fn start_prover(site: &Site, flags: &str) -> (Running, String) {
    let mut prover = site.start(&mut site.command(&format!("prover --listen {flags}")));
    let url = prover.says("listening on ");
    (prover, url)
}

/// A directory with all that a gateway needs of `owner`'s, and no policy.
pub(crate) fn gateway_of(owner: &Site, prover: &str) -> Site {
    let site = Site::empty();
    let commitment = owner
        .path("zkmcp/normalizers")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .file_name();
    let normalizer = format!("zkmcp/normalizers/{}", commitment.display());
    for name in [
        CARD,
        "zkmcp/keys/gateway.key",
        "zkmcp/keys/prover.token",
        &normalizer,
    ] {
        site.write(name, owner.read(name));
    }
    site.configure(&format!("[prover]\n{prover}"));
    site
}

#[test]
fn a_gateway_with_no_policy_works_with_a_remote_prover_on_each_transport() {
    let owner = Site::open();
    let tls = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    owner.write("cert.pem", tls.cert.pem());
    owner.write("key.pem", tls.signing_key.serialize_pem());
    // A socket's path must be short.
    let sockets = tempfile::tempdir().unwrap();
    let unix = format!("unix:{}/prover", sockets.path().display());
    for flags in [
        "127.0.0.1:0",
        &unix,
        "127.0.0.1:0 --tls-cert cert.pem --tls-key key.pem",
    ] {
        let (_prover, url) = start_prover(&owner, flags);
        let site = gateway_of(
            &owner,
            &format!("url = \"{url}\"\nca_file = {:?}", owner.path("cert.pem")),
        );
        let wire = site.wrap("any");
        wire.allowed("yes", "{}");
        wire.refused("no", "{}", DENIED, "");
    }
}

#[test]
fn a_prover_wants_tls_beyond_loopback_and_a_token_everywhere() {
    let owner = Site::open();
    owner.fails("prover --listen 0.0.0.0:0", 2, "needs TLS");
    let (_prover, url) = start_prover(&owner, "127.0.0.1:0");
    let site = gateway_of(&owner, &format!("url = \"{url}\""));
    site.write("zkmcp/keys/prover.token", "x".repeat(40));
    site.wrap("any").refused("yes", "{}", UNAVAILABLE, "token");

    let health = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(async {
            let channel = tonic::transport::Endpoint::from_shared(url)
                .unwrap()
                .connect()
                .await
                .unwrap();
            let request = tonic_health::pb::HealthCheckRequest {
                service: "zkmcp.prover.v1.Prover".into(),
            };
            tonic_health::pb::health_client::HealthClient::new(channel)
                .check(request)
                .await
                .unwrap()
        });
    assert_eq!(health.get_ref().status().as_str_name(), "SERVING");
}

#[test]
fn calls_are_refused_retryably_while_the_prover_is_down_or_stalled_and_resume_after() {
    let owner = Site::open();
    let sockets = tempfile::tempdir().unwrap();
    let url = format!("unix:{}/prover", sockets.path().display());
    let site = gateway_of(&owner, &format!("url = \"{url}\""));
    let wire = site.wrap("any");
    assert_eq!(
        wire.refused("yes", "{}", UNAVAILABLE, "cannot be reached")["retryable"],
        true
    );
    let (prover, _) = start_prover(&owner, &url);
    wire.allowed("yes", "{}");

    prover.signal(Signal::STOP);
    site.configure(&format!("[prover]\nurl = \"{url}\"\ntimeout = \"100ms\""));
    site.wrap("any")
        .refused("yes", "{}", UNAVAILABLE, "in time");
    drop(prover);
    wire.refused("yes", "{}", UNAVAILABLE, "");
    let _again = start_prover(&owner, &url);
    wire.allowed("yes", "{}");
}

#[test]
fn a_provers_death_or_silence_fails_no_call_that_another_can_take() {
    let owner = Site::open();
    let [(first, one), (second, other)] = [(); 2].map(|()| start_prover(&owner, "127.0.0.1:0"));
    let site = gateway_of(&owner, &format!("url = {}", json!([one, other])));
    let mut wire = site.wrap("any");
    let four_pass = |wire: &crate::wire::Wire, meanwhile: &dyn Fn()| {
        for id in 0..4 {
            wire.client
                .request(id, "tools/call", json!({ "name": "yes" }));
        }
        meanwhile();
        for _ in 0..4 {
            assert!(wire.passed().receipt().is_object());
        }
    };
    first.signal(Signal::STOP);
    four_pass(&wire, &|| ());
    wire.gateway.says(&format!("{one} is set aside"));
    first.signal(Signal::CONT);
    wire.gateway.says(&format!("{one} is back"));
    four_pass(&wire, &|| second.signal(Signal::KILL));
    first.signal(Signal::KILL);
    wire.refused("yes", "{}", UNAVAILABLE, "");
}

#[test]
fn a_call_that_is_cancelled_while_it_is_proved_is_never_forwarded() {
    let owner = Site::open();
    let (prover, url) = start_prover(&owner, "127.0.0.1:0");
    let site = gateway_of(&owner, &format!("url = \"{url}\""));
    let mut wire = site.wrap("any");
    prover.signal(Signal::STOP);
    wire.call("yes", "{}");
    wire.assert_quiet();
    wire.client
        .notify("notifications/cancelled", json!({ "requestId": "c" }));
    wire.assert_quiet();
    prover.signal(Signal::CONT);
    wire.gateway.says("gateway.CALL_CANCELLED");
    assert_eq!(wire.allowed("later", "{}").params["name"], "later");
}

#[test]
fn a_prover_that_holds_another_policy_says_so() {
    let owner = Site::open();
    let (_prover, url) = start_prover(&owner, "127.0.0.1:0");
    let site = gateway_of(&owner, &format!("url = \"{url}\""));
    owner.compile("permit (principal, action, resource);");
    site.wrap("any").refused(
        "yes",
        "{}",
        "policy.INVALID_POLICY_STATE",
        "does not hold the policy",
    );
}

#[test]
fn tables_that_are_missing_cut_short_or_damaged_are_built_again() {
    let site = Site::open();
    let mut files = site
        .path("zkmcp/state")
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().path());
    let path = files
        .find(|path| path.extension().is_some_and(|extension| extension == "bin"))
        .unwrap();
    let mut damaged = std::fs::read(&path).unwrap();
    let middle = damaged.len() / 2;
    damaged[middle] ^= 1;
    for bytes in [None, Some(&damaged[..middle]), Some(&damaged[..])] {
        std::fs::remove_file(&path).unwrap();
        if let Some(bytes) = bytes {
            std::fs::write(&path, bytes).unwrap();
        }
        site.configure("[prover]\ntimeout = \"2m\"");
        let wire = site.wrap("any");
        wire.allowed("yes", "{}");
        assert_has(wire.finish(), "building the prover's tables");
    }
}

#[test]
fn compiling_makes_the_baselines_of_a_card_and_removes_those_of_the_last() {
    let list = |folder: &std::path::Path| -> Vec<_> {
        let entries = folder.read_dir().unwrap();
        entries.map(|entry| entry.unwrap().path()).collect()
    };
    let site = Site::open();
    let caches = site.path("zkmcp/state/rules");
    let old = list(&caches);
    site.compile("permit (principal, action, resource);");
    let new = list(&caches);
    assert!(old.len() == 1 && new.len() == 1 && old != new);

    let baseline = list(&new[0]).remove(0);
    let whole = std::fs::read(&baseline).unwrap();
    std::fs::remove_dir_all(&caches).unwrap();
    site.wrap("any").allowed("yes", "{}");
    assert!(std::fs::read(&baseline).unwrap() == whole);
}
