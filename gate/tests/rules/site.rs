//! A test's own folder, with a card, a ledger and a clock, and what its owner does there.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, SystemTime},
};

use jiff::{SignedDuration, Timestamp};
use zkmcp_facts::{Digest, Normalizer};
use zkmcp_gate::{
    Approvals, CardFiles, Clock, Desk, DeskError, GateParts, ProverLink, WaitingCall,
};
use zkmcp_ledger::{Denial, Filter, LedgerError, Listed, Location, PostgresServer, Reader};
use zkmcp_policy::{Committed, Policy, Purpose, STACK_BYTES};
use zkmcp_prover::Service;
use zkmcp_receipt::{
    Audit, Card, CardTerms, Documents, KeysOrigin, Opened, Opening, Person, SaltedNormalizer,
    SecretKey, Summary, Team,
};

use crate::{
    block_on, database, log,
    prover::{KEYS, Shelf},
};

pub(crate) const CARD: &str = "zkmcp/card.json";
pub(crate) const DELEGATIONS: &str = "zkmcp/delegation.json";
pub(crate) const ALLOW_ALL: &str = "permit (principal, action, resource);";

/// Where each site's clock stands until its test moves it: 2100-01-01T00:00:00Z.
pub(crate) const START: i64 = 4_102_444_800;
pub(crate) const MINUTE: i64 = 60;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;

/// How long a person's approval or refusal lasts.
pub(crate) const TEN_MINUTES: SignedDuration = SignedDuration::from_mins(10);

/// No test waits for this. It only turns a hang into a failure.
pub(crate) const PATIENCE: Duration = Duration::from_secs(300);

pub(crate) struct Site {
    folder: tempfile::TempDir,
    database: Option<PostgresServer>,
    second: Arc<AtomicI64>,
    facts: Normalizer,
    pub(crate) floor: Option<&'static str>,
    /// A card has this in place of the one that today's compiler makes.
    pub(crate) old_normalizer: Option<SaltedNormalizer>,
    owner: SecretKey,
    pub(crate) gateway_key: SecretKey,
    /// Those whom the next card names.
    pub(crate) approvers: BTreeMap<String, SecretKey>,
    /// What the next card says of them beside their keys.
    pub(crate) team: Team,
    pub(crate) shelf: Arc<Shelf>,
}

impl Site {
    /// It is in `/tmp`, since a hidden pattern holds only so many separators.
    fn without_a_card(facts: &str) -> Self {
        log::start();
        Self {
            folder: tempfile::tempdir_in(fs::canonicalize("/tmp").unwrap()).unwrap(),
            database: database::new_schema(),
            second: Arc::new(START.into()),
            facts: Normalizer::from_toml(facts).unwrap(),
            floor: None,
            old_normalizer: None,
            owner: SecretKey::generate(),
            gateway_key: SecretKey::generate(),
            approvers: ["ann", "bob"]
                .map(|name| (name.into(), SecretKey::generate()))
                .into(),
            team: Team::default(),
            shelf: Arc::default(),
        }
    }

    pub(crate) fn new(facts: &str, policy: &str) -> Self {
        let site = Self::without_a_card(facts);
        site.compile(&site.moved(policy));
        site
    }

    /// `examples/firm`, for the agent `default`.
    pub(crate) fn firm() -> Self {
        let mut site = Self::without_a_card(include_str!("../../../examples/firm/facts.toml"));
        site.floor = Some(include_str!("../../../examples/firm/floor.cedar"));
        site.compile(&firm_policy());
        site
    }

    /// `examples/files`, with `/repo` moved into the site.
    pub(crate) fn files() -> Self {
        let site = Self::new(
            include_str!("../../../examples/files/facts.toml"),
            include_str!("../../../examples/files/policy.cedar"),
        );
        fs::create_dir_all(site.path("repo/src")).unwrap();
        site
    }

    /// The server `any`, whose every tool is allowed but `no`.
    pub(crate) fn open() -> Self {
        Self::new(
            "[servers.any.tools.\"*\"]\n[servers.any.tools.no]",
            r#"permit (principal, action, resource) unless { action == any::Action::"no" };"#,
        )
    }

    /// As the next card will have them, apart from their key.
    pub(crate) fn person(&mut self, name: &str) -> &mut Person {
        self.team.people.entry(name.into()).or_default()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn moved(&self, text: &str) -> String {
        text.replace("\"/repo", &format!("\"{}", self.path("repo").display()))
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Each write is dated later than the last, however coarse the disk's clock is.
    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::File::open(path)
            .unwrap()
            .set_modified(SystemTime::now())
            .unwrap();
    }

    /// Puts the clock so many seconds after [`START`].
    pub(crate) fn set_clock(&self, seconds: i64) {
        self.second.store(START + seconds, Relaxed);
    }

    pub(crate) fn clock(&self) -> Clock {
        let second = self.second.clone();
        Clock::new(move || Timestamp::from_second(second.load(Relaxed)).unwrap())
    }

    /// Signs the next card, and writes it where a gate looks for it.
    pub(crate) fn compile(&self, policy: &str) -> Card {
        let compile = || {
            let parse = |text, purpose| Policy::parse(text, &self.facts, purpose).unwrap();
            let floor = self
                .floor
                .map(|floor| parse(floor, Purpose::Floor).to_floor());
            let policy = parse(policy, Purpose::Private);
            (policy.compile().unwrap(), policy.reasons(), floor)
        };
        let (compiled, reasons, floor) = thread::scope(|scope| {
            let compiler = thread::Builder::new().stack_size(STACK_BYTES);
            compiler
                .spawn_scoped(scope, compile)
                .unwrap()
                .join()
                .unwrap()
        });
        let latest = SaltedNormalizer::new(&compiled.normalizer).unwrap();
        let normalizer = self.old_normalizer.clone().unwrap_or(latest);
        let rules = Committed::new(compiled.rules, compiled.identities)
            .unwrap()
            .with_reasons(reasons);
        let mut team = self.team.clone();
        for (name, key) in &self.approvers {
            let person = team.people.entry(name.clone()).or_default();
            person.keys.push(key.public());
        }
        let terms = CardTerms {
            serial: self.shelf.cards() + 1,
            circuit: zkmcp_circuits::CIRCUIT_ID.parse().unwrap(),
            verifying_key: KEYS.verifying.clone(),
            keys_origin: KeysOrigin::Local,
            root: rules.root(),
            parts: rules.rules().parts(),
            floor,
            normalizer: normalizer.digest().unwrap(),
            gateway_key: self.gateway_key.public(),
            approvers: team,
        };
        let card = Card::sign(terms, &self.owner).unwrap();
        self.shelf.add(card.commitment(), rules);
        let beside = format!("zkmcp/normalizers/{}.json", card.commitment());
        self.write(&beside, &serde_json::to_string(&normalizer).unwrap());
        self.write(CARD, &card.to_json().unwrap());
        card
    }

    pub(crate) fn location(&self) -> Location {
        let file = self.path("zkmcp/state/ledger.sqlite");
        Location {
            server: self.database.clone(),
            ..file.into()
        }
    }

    fn card_files(&self) -> CardFiles {
        let normalizers = self.path("zkmcp/normalizers");
        CardFiles {
            card: self.path(CARD),
            normalizers,
            sources: Vec::new(),
        }
    }

    pub(crate) fn prover(&self) -> Service {
        Service::new(self.shelf.clone())
    }

    pub(crate) fn gate_parts(&self) -> GateParts {
        GateParts {
            ledger: self.location(),
            key: self.gateway_key.clone(),
            cards: self.card_files(),
            prover: ProverLink::local(self.prover().into_server(), PATIENCE),
            approvals: Approvals {
                max_waiting: 20,
                conceal: false,
                wait: None,
                webhook: None,
            },
            delegations: self.path(DELEGATIONS),
            max_queue: 400,
            clock: self.clock(),
        }
    }

    pub(crate) fn desk(&self) -> Desk {
        let key = self.gateway_key.clone();
        block_on(Desk::open(
            self.location(),
            self.card_files(),
            key,
            self.clock(),
        ))
        .unwrap()
    }

    pub(crate) fn waiting(&self) -> Vec<WaitingCall> {
        let mut calls = Vec::new();
        let keep = |call| {
            calls.push(call);
            true
        };
        block_on(self.desk().requests(None, keep)).unwrap();
        calls
    }

    pub(crate) fn approve(&self, id: Digest, name: &str) -> Result<Timestamp, DeskError> {
        let desk = self.desk();
        let call = block_on(desk.find(&id.to_string()))?;
        block_on(desk.approve(&call, self.approvers.get(name).unwrap(), TEN_MINUTES))
    }

    pub(crate) fn deny(&self, id: Digest) -> Result<(), DeskError> {
        let desk = self.desk();
        let call = block_on(desk.find(&id.to_string()))?;
        block_on(desk.deny(&call, TEN_MINUTES, Denial::default()))
    }

    pub(crate) fn reader(&self) -> Reader {
        Reader::open(&self.location()).unwrap()
    }

    /// One field of each decision, oldest first.
    pub(crate) fn decisions<T>(&self, field: impl Fn(Listed) -> T) -> Vec<T> {
        let mut fields = Vec::new();
        let keep = |row| {
            fields.push(field(row));
            Ok::<_, LedgerError>(())
        };
        self.reader().list(&Filter::default(), keep).unwrap();
        fields
    }

    pub(crate) fn opening(&self, decision: Digest) -> Opening {
        self.reader().opening(decision).unwrap().unwrap()
    }

    /// What an auditor finds in an allowed call's receipt and opening, which must verify.
    pub(crate) fn opened(&self, decision: Digest) -> Opened {
        let card = self.reader().card(decision).unwrap();
        let receipt = self.reader().receipt(decision).unwrap().unwrap();
        receipt.verify(&card).unwrap();
        self.opening(decision)
            .open_receipt(&card, &receipt.body())
            .unwrap()
    }

    pub(crate) fn export(&self) -> String {
        let mut export = Vec::new();
        self.reader()
            .export(&self.gateway_key, &mut export)
            .unwrap();
        String::from_utf8(export).unwrap()
    }

    /// What an auditor finds in the ledger's export, which must verify.
    pub(crate) fn audit(&self) -> Summary {
        let mut audit = Audit::new(
            self.owner.public().fingerprint(),
            Vec::new(),
            HashSet::new(),
            None,
        );
        for document in Documents::new(self.export().as_bytes()).unwrap() {
            audit.feed(document.unwrap()).unwrap();
        }
        audit.finish().unwrap()
    }
}

pub(crate) fn firm_policy() -> String {
    include_str!("../../../examples/firm/policy.cedar").replace("\"assistant\"", "\"default\"")
}
