//! Three gateways, two provers and PostgreSQL under load, while each is killed, paused and restarted, and the
//! policy changes. `ZKMCP_TEST_CALLS` and `ZKMCP_TEST_SEED` make a longer run, or another one.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread::{self, sleep},
    time::Duration,
};

use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};
use rustix::process::Signal;
use serde_json::{Value, json, value::to_raw_value};
use zkmcp_facts::{Call, Method};
use zkmcp_receipt::{SecretKey, Warrant};

use crate::{
    ERROR, RECEIPT,
    database::{Database, own_address},
    eventually,
    site::{Running, Site, ZKMCP},
    web::Client,
};

const FACTS: &str = r#"
    [servers.any.tools.read]
    free = ["n"]
    [servers.any.tools.sometimes]
    free = ["n"]
    [servers.any.tools.approved]
    free = ["n"]
    [servers.any.tools.pay]
    free = ["n"]
    facts.amount = { type = "integer", from = ["/amount"], min = 0 }
    [usage.paid]
    tools = ["any/pay"]
    sum = "amount"
    window = "24h"
    per = "all"
"#;

/// The server writes down each message before it acts on it.
const SERVER: &str = r#"while IFS= read -r line; do printf '%s\n' "$line" >>"seen-$$"; printf '%s\n' "$line"; done | "$0" bench-server"#;

fn policy(budget: u64, sometimes: bool) -> String {
    let permit = |tool, when: &str| {
        format!(
            "permit (principal, action == any::Action::\"{tool}\", resource) when {{ {when} }};"
        )
    };
    let last = if sometimes {
        permit("sometimes", "true")
    } else {
        String::new()
    };
    permit("read", "true")
        + &permit("approved", "context.approvals >= 1")
        + &permit("pay", &format!("context.usage.paid <= {budget}"))
        + &last
}

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |text| text.parse().unwrap())
}

trait Victim: Send {
    fn signal(&self, signal: Signal);
    fn stop(&mut self, kills: bool);
    fn start(&mut self);
}

impl Victim for Database {
    fn signal(&self, signal: Signal) {
        self.signal(signal);
    }

    fn stop(&mut self, kills: bool) {
        self.stop(if kills { Signal::KILL } else { Signal::INT });
    }

    fn start(&mut self) {
        self.start();
    }
}

/// A gateway or a prover.
struct Service<'a> {
    site: &'a Site,
    command: &'static str,
    address: String,
    running: Option<Running>,
}

impl Victim for Service<'_> {
    fn signal(&self, signal: Signal) {
        self.running.as_ref().unwrap().signal(signal);
    }

    fn stop(&mut self, kills: bool) {
        self.signal(if kills { Signal::KILL } else { Signal::TERM });
        let mut running = self.running.take().unwrap();
        assert_eq!(running.exit_code(), (!kills).then_some(0));
        assert!(!running.log().contains("panicked"));
    }

    /// A gateway does not start while its database is down, and is then started again, as a supervisor would.
    fn start(&mut self) {
        eventually("it listens", || {
            if self
                .running
                .as_mut()
                .is_none_or(|running| running.child.try_wait().unwrap().is_some())
            {
                self.running = Some(
                    self.site.start(
                        &mut self
                            .site
                            .command(&format!("{} --listen {}", self.command, self.address)),
                    ),
                );
            }
            self.running
                .as_ref()
                .filter(|running| running.log().contains("listening on"))
                .map(drop)
        });
    }
}

impl<'a> Service<'a> {
    fn new(site: &'a Site, command: &'static str) -> Self {
        let (host, port) = own_address();
        let mut service = Self {
            site,
            command,
            address: format!("{host}:{port}"),
            running: None,
        };
        service.start();
        service
    }
}

/// Each victim meets each fault once in a round. From the second round on, some pauses outlast every timeout.
fn torment(victims: &mut [impl Victim], seed: u64, is_loaded: impl Fn() -> bool) -> usize {
    let mut random = StdRng::seed_from_u64(seed);
    let mut faults = 0;
    let mut round: Vec<_> = (0..victims.len())
        .flat_map(|victim| ["kill", "pause", "restart"].map(|fault| (victim, fault)))
        .collect();
    while faults < round.len() || is_loaded() {
        if faults % round.len() == 0 {
            round.shuffle(&mut random);
        }
        let (at, fault) = round[faults % round.len()];
        let is_first_round = faults < round.len();
        sleep(Duration::from_millis(random.gen_range(
            200..if is_first_round {
                4500 / round.len() as u64
            } else {
                15_000
            },
        )));
        let longest = if fault == "pause" && !is_first_round && random.gen_bool(0.4) {
            20_000
        } else {
            800
        };
        let victim = &mut victims[at];
        let length = Duration::from_millis(random.gen_range(0..longest));
        if fault == "pause" {
            victim.signal(Signal::STOP)
        } else {
            victim.stop(fault == "kill")
        }
        sleep(length);
        if fault == "pause" {
            victim.signal(Signal::CONT)
        } else {
            victim.start()
        }
        faults += 1;
    }
    faults
}

struct Load {
    clients: Vec<Client>,
    approver: SecretKey,
    warrants: Mutex<HashMap<u64, String>>,
    sent: AtomicU64,
    decided: AtomicU64,
}

impl Load {
    /// Calls that are sent at about the same time share a warrant, and race to spend it.
    fn next(&self, random: &mut StdRng) -> Value {
        let n = self.sent.fetch_add(1, Relaxed);
        match random.gen_range(0..10) {
            0..3 => {
                json!({ "name": "pay", "arguments": { "n": n, "amount": random.gen_range(1..10) } })
            }
            3..5 => json!({ "name": "sometimes", "arguments": { "n": n } }),
            5..7 => {
                let arguments = json!({ "n": n / 16 });
                let call = Call {
                    server: "any".into(),
                    method: Method::CallTool,
                    name: "approved".into(),
                    arguments: to_raw_value(&arguments).unwrap(),
                };
                let expires = jiff::Timestamp::now() + Duration::from_secs(300);
                let sign = || {
                    Warrant::sign(&self.approver, "ann", &call, expires)
                        .unwrap()
                        .to_token()
                        .to_string()
                };
                let token = self
                    .warrants
                    .lock()
                    .unwrap()
                    .entry(n / 16)
                    .or_insert_with(sign)
                    .clone();
                json!({ "name": "approved", "arguments": arguments, "_meta": { "io.zkmcp/approval-token": token } })
            }
            _ => json!({ "name": "read", "arguments": { "n": n } }),
        }
    }

    /// The code of each answer, or `allowed`.
    fn run(&self, seed: u64, goes_on: impl Fn() -> bool) -> Vec<String> {
        let mut random = StdRng::seed_from_u64(seed);
        let mut answers = Vec::new();
        while goes_on() {
            let response = self
                .clients
                .choose(&mut random)
                .unwrap()
                .try_ask("tools/call", self.next(&mut random));
            let meta = response
                .map(|response| response["result"]["_meta"].clone())
                .unwrap_or_default();
            let answer = meta[ERROR]["code"]
                .as_str()
                .unwrap_or(if meta[RECEIPT].is_object() {
                    "allowed"
                } else {
                    "none"
                });
            match answer {
                "allowed" | crate::DENIED | crate::REPLAYED => {
                    _ = self.decided.fetch_add(1, Relaxed)
                }
                _ => sleep(Duration::from_millis(50)),
            }
            answers.push(answer.into());
        }
        answers
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn under_faults_no_call_is_forwarded_unproved_or_twice_and_no_warrant_or_budget_is_overspent() {
    let calls = setting("ZKMCP_TEST_CALLS", 400);
    let seed = setting("ZKMCP_TEST_SEED", 1) << 8;
    let mut database = [Database::new()];
    let approver = SecretKey::generate();
    let budget = calls;
    let mut site = Site::new(FACTS, &policy(budget, false));
    site.ledger = Some(database[0].url.clone());
    let site = &site;
    site.ok(&format!(
        "approver add ann --public-key={}",
        json!(approver.public()).as_str().unwrap()
    ));
    let mut provers = [(); 2].map(|()| Service::new(site, "prover"));
    let urls = json!(
        provers
            .each_ref()
            .map(|prover| format!("http://{}", prover.address))
    );
    site.configure(&format!(
        "prover.url = {urls}\n[servers.any]\ncommand = {}",
        json!(["sh", "-c", SERVER, ZKMCP])
    ));
    let token = site.ok("agent add ann");
    let mut gateways = [(); 3].map(|()| Service::new(site, "serve"));
    let clients = gateways
        .iter()
        .map(|gateway| Client::new(&gateway.address).bearing(&token))
        .collect();
    let load = &Load {
        clients,
        approver,
        warrants: Mutex::default(),
        sent: 0.into(),
        decided: 0.into(),
    };
    // The second bound ends a run in which nothing gets through.
    let is_loaded = || load.decided.load(Relaxed) < calls && load.sent.load(Relaxed) < 100 * calls;

    let mut lenient_cards = HashSet::new();
    let mut answers = BTreeMap::<_, u64>::new();
    let mut cards = 0;
    let is_over = &std::sync::OnceLock::new();
    let faults = thread::scope(|scope| {
        let loads: Vec<_> = (0..8)
            .map(|n| scope.spawn(move || load.run(seed + n, || is_over.get().is_none())))
            .collect();
        let tormentors = [
            scope.spawn(|| torment(&mut database, seed + 10, is_loaded)),
            scope.spawn(|| torment(&mut provers, seed + 11, is_loaded)),
            scope.spawn(|| torment(&mut gateways, seed + 12, is_loaded)),
        ];
        let changes = scope.spawn(|| {
            while is_over.get().is_none() {
                cards += 1;
                let card = site.compile(&policy(budget, cards % 2 == 1));
                lenient_cards.extend(
                    (cards % 2 == 1).then(|| card["policyCommitment"].as_str().unwrap().to_owned()),
                );
                sleep(Duration::from_millis(2500));
            }
        });
        let faults =
            tormentors.map(|tormentor| tormentor.join().inspect_err(|_| _ = is_over.set(())));
        _ = is_over.set(());
        changes.join().unwrap();
        loads
            .into_iter()
            .flat_map(|load| load.join().unwrap())
            .for_each(|answer| *answers.entry(answer).or_default() += 1);
        faults.map(Result::unwrap)
    });
    gateways.iter_mut().for_each(|gateway| gateway.stop(false));
    assert!(load.decided.load(Relaxed) >= calls, "{answers:?}");

    // This verifies every proof, and that each was made under the card then in force.
    let audit = site.audit();
    let entries = site.read("ledger.jsonl");
    let receipts = entries.lines().map(|line| {
        serde_json::from_str::<Value>(line).unwrap()["event"]["decision"]["receipt"].clone()
    });
    let mut recorded: HashMap<_, _> = receipts
        .filter(Value::is_object)
        .map(|receipt| (receipt["nullifier"].clone(), receipt))
        .collect();
    let mut forwarded = HashSet::new();
    let mut paid = 0;
    for file in site
        .path("")
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap())
        .filter(|name| name.starts_with("seen-"))
    {
        // A server that is killed may leave its last line unfinished, and then has not acted on it.
        let messages = site.read(&file);
        let messages = messages
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'))
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        for params in messages
            .filter(|message| message["method"] == "tools/call")
            .map(|mut call| call["params"].take())
        {
            let receipt = &params["_meta"][RECEIPT];
            assert_eq!(
                recorded.remove(&receipt["nullifier"]).as_ref(),
                Some(receipt),
                "not recorded, or sent twice"
            );
            assert!(
                forwarded.insert((params["name"].clone(), params["arguments"]["n"].clone())),
                "run twice: {params}"
            );
            assert!(
                params["name"] != "sometimes"
                    || lenient_cards.contains(receipt["policyCommitment"].as_str().unwrap())
            );
            paid += params["arguments"]["amount"].as_u64().unwrap_or(0);
        }
    }
    println!(
        "faults of the database, provers and gateways: {faults:?}; cards: {cards}; answers: {answers:#?}"
    );
    println!(
        "forwarded: {}; recorded and not forwarded: {}; paid {paid} of {budget}; {audit}",
        forwarded.len(),
        recorded.len()
    );
    assert!(
        (budget / 2..=budget).contains(&paid)
            && forwarded.len() as u64 >= answers["allowed"]
            && answers[crate::REPLAYED] > 0
    );
    assert!(
        ["read", "sometimes", "approved"]
            .iter()
            .all(|tool| forwarded.iter().any(|(name, _)| name == tool))
    );
}
