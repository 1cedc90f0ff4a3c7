//! Random policies and requests, against the `cedar-policy` authorizer.

use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};
use serde_json::json;
use zkmcp_circuits::{Assignment, Matrices, PublicInputs, Salt, holds};

use super::*;

const PATHS: [&str; 9] = [
    "/",
    "/a",
    "/a/b",
    "/a/b/c",
    "/a/b/c/d.pem",
    "/ab/b",
    "/b/.env",
    "/a/*",
    "/b/a/b",
];
const LONGS: [i64; 9] = [
    i64::MIN,
    i64::MIN + 1,
    -1,
    0,
    1,
    2,
    3,
    i64::MAX - 1,
    i64::MAX,
];
const DECIMALS: [&str; 6] = [
    "-922337203685477.5808",
    "-0.0001",
    "0.0",
    "1.5",
    "1.5001",
    "922337203685477.5807",
];
const EMAILS: [&str; 4] = [
    "a@firm.example",
    "b@mail.firm.example",
    "a@other.example",
    "a.b@xfirm.example",
];
const AGENTS: [&str; 3] = ["ann", "bob", "cy"];

pub(super) struct Generator(pub(super) StdRng);

impl Generator {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        *items.choose(&mut self.0).unwrap()
    }

    fn list(&mut self, mut item: impl FnMut(&mut Self) -> String) -> String {
        let length = self.pick(&[1, 2, 3, 40]);
        format!(
            "[{}]",
            (0..length)
                .map(|_| item(self))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }

    fn tag(&mut self) -> String {
        format!("t{}", self.0.gen_range(0..70))
    }

    fn long(&mut self, name: &str, values: &[i64]) -> String {
        let op = self.pick(&["==", "!=", "<", "<=", ">", ">="]);
        let value = self.pick(values);
        match self.0.gen_range(0..6) {
            0 => format!("{value} {op} {name}"),
            1 => format!(
                "{}.contains({name})",
                self.list(|this| this.pick(values).to_string())
            ),
            2 => format!(
                "{name} {op} (if principal in Group::\"eng\" then {value} else {})",
                self.pick(values)
            ),
            _ => format!("{name} {op} {value}"),
        }
    }

    fn text(&mut self, name: &str, values: &[&str], patterns: &[&str]) -> String {
        match self.0.gen_range(0..5) {
            0 => format!(
                "{name} {} {:?}",
                self.pick(&["==", "!="]),
                self.pick(values)
            ),
            1 => format!(
                "{}.contains({name})",
                self.list(|this| format!("{:?}", this.pick(values)))
            ),
            _ => format!("{name} like \"{}\"", self.pick(patterns)),
        }
    }

    fn about_anything(&mut self) -> String {
        match self.0.gen_range(0..12) {
            0 => format!(
                "principal {} Agent::{:?}",
                self.pick(&["==", "!=", "in"]),
                self.pick(&AGENTS)
            ),
            1 => format!("principal in Group::{:?}", self.pick(&["eng", "ops"])),
            2 => self
                .pick(&[
                    "principal in [Group::\"eng\", Group::\"ops\"]",
                    "[Agent::\"ann\", Agent::\"cy\"].contains(principal)",
                ])
                .into(),
            3 => {
                let count = self.pick(&["context.approvals", "context.approved_by.finance"]);
                self.long(count, &[0, 1, 2])
            }
            4 => self.long("context.usage.paid", &[0, 1, 2, 3]),
            5 => self.long("context.time.hour", &[0, 9, 17, 23]),
            6 => self.long("context.time.weekday", &[1, 5, 7]),
            7 => self.long("context.time.unix", &[0, 300_000]),
            8 => self
                .pick(&[
                    "context.tainted",
                    "context.tainted == false",
                    "true",
                    "principal is Agent",
                    "1 < 2",
                ])
                .into(),
            9 => self
                .pick(&[
                    "action in Class::Action::\"write\"",
                    "resource == Server::\"firm\"",
                    "action != firm::Action::\"pay\"",
                ])
                .into(),
            10 => format!(
                "(action == firm::Action::\"*\" && {})",
                self.text("context.input.name", &["x", "y"], &["x*"])
            ),
            _ => format!(
                "(action == firm::Action::\"resources/read\" && context.input.uri like \"{}\")",
                self.pick(&["file:///a/*", "*/b"])
            ),
        }
    }

    fn test(&mut self, tool: &str) -> String {
        let paths = [
            "/a/*", "/a/b/*", "/*", "*/b", "*/a/b", "*", "/a/b", "/a/\\*", "/a/b/c/*", "*.pem",
            "/a*b",
        ];
        match (tool, self.0.gen_range(0..7)) {
            ("write" | "read", 0 | 1) => self.text("context.input.path", &PATHS, &paths),
            ("write", 2) => self.long("context.input.size", &LONGS),
            ("write", 3) => self
                .pick(&[
                    "context.input.force",
                    "context.input.force != context.tainted",
                ])
                .into(),
            ("read", 2 | 3) => {
                format!(
                    "(context.input has lines && {})",
                    self.long("context.input.lines", &LONGS)
                )
            }
            ("read", 4) => format!(
                "(if context has input.lines then {} else true)",
                self.long("context.input.lines", &LONGS)
            ),
            ("write" | "pay", 4) => {
                let list = self.list(|this| format!("{:?}", this.tag()));
                format!(
                    "(context.input has tag && {}{list}.contains(context.input.tag))",
                    self.pick(&["", "!"])
                )
            }
            ("pay", 0 | 1) => self.text(
                "context.input.to",
                &EMAILS,
                &["*@firm.example", "*.firm.example", "a@*", "*firm.example"],
            ),
            ("pay", 2) => self.long("context.input.count", &[0, 1, 2]),
            ("pay", 3) => match (
                self.pick(&[
                    "lessThan",
                    "lessThanOrEqual",
                    "greaterThan",
                    "greaterThanOrEqual",
                    "",
                ]),
                self.pick(&DECIMALS),
            ) {
                ("", value) => format!("context.input.price == decimal({value:?})"),
                (method, value) => format!("context.input.price.{method}(decimal({value:?}))"),
            },
            _ => self.about_anything(),
        }
    }

    fn expression(&mut self, tool: &str, depth: u32) -> String {
        let shape = if depth == 0 {
            0
        } else {
            self.0.gen_range(0..7)
        };
        let mut inner = || self.expression(tool, depth - 1);
        match shape {
            0 | 1 => self.test(tool),
            2 => format!("({} && {})", inner(), inner()),
            3 | 4 => format!("({} || {})", inner(), inner()),
            5 => format!("!({})", inner()),
            _ => format!("(if {} then {} else {})", inner(), inner(), inner()),
        }
    }

    pub(super) fn policy(&mut self, effect: &str) -> String {
        let (tool, action) = self.pick(&[
            ("write", "action == my_files::Action::\"write\""),
            ("read", "action in Class::Action::\"read\""),
            ("pay", "action in [firm::Action::\"pay\"]"),
            ("", "action"),
            (
                "",
                "action in [firm::Action::\"pay\", firm::Action::\"prompts/greet\"]",
            ),
        ]);
        let principal = self.pick(&[
            "principal",
            "principal",
            "principal == Agent::\"ann\"",
            "principal is Agent in Group::\"ops\"",
        ]);
        let clauses = (0..self.0.gen_range(1..=3)).map(|_| {
            format!(
                "{} {{ {} }}",
                self.pick(&["when", "when", "unless"]),
                self.expression(tool, 2)
            )
        });
        let clauses = clauses.collect::<Vec<_>>().join(" ");
        format!("@disclose {effect} ({principal}, {action}, resource) {clauses};\n")
    }

    pub(super) fn request(&mut self, normalizer: &Normalizer) -> (Call, Context) {
        let tag = self.0.gen_bool(0.7).then(|| self.tag());
        let lines = self.0.gen_bool(0.7).then(|| self.pick(&LONGS));
        let call = match self.0.gen_range(0..12) {
            0..3 => call(
                "my-files",
                "write",
                &json!({"path": self.pick(&PATHS), "size": self.pick(&LONGS), "force": self.0.r#gen::<bool>(), "tag": tag}),
            ),
            3..6 => call(
                "my-files",
                "read",
                &json!({"path": self.pick(&PATHS), "lines": lines}),
            ),
            6..9 => call(
                "firm",
                "pay",
                &json!({"to": EMAILS[self.0.gen_range(0..4)..].iter().take(2).collect::<Vec<_>>(), "price": self.pick(&DECIMALS), "tag": tag}),
            ),
            9 => call("firm", self.pick(&["x", "xy", "z"]), &json!({})),
            10 => Call {
                method: Method::GetPrompt,
                ..call("firm", "greet", &json!({}))
            },
            _ => Call {
                method: Method::ReadResource,
                ..call("firm", self.pick(&["file:///a/b", "file:///c"]), &json!({}))
            },
        };
        let mut context = context(normalizer, self.pick(&AGENTS));
        context.groups = ["eng", "ops", "undeclared"]
            .into_iter()
            .filter(|_| self.0.r#gen())
            .map(String::from)
            .collect();
        context.approvals = self.0.gen_range(0..3);
        if let count @ 1.. = self.0.gen_range(0..=context.approvals) {
            context.approved_by.insert("finance".into(), count);
        }
        context.usage.insert("paid".into(), self.0.gen_range(0..4));
        context.tainted = self.0.r#gen();
        context.time = zkmcp_facts::Time {
            unix: self.pick(&[0, 300_000, 300_001]),
            hour: self.pick(&[0, 9, 12, 17, 23]),
            weekday: self.pick(&[1, 5, 6, 7]),
        };
        (call, context)
    }
}

pub(super) struct ShownOnFailure(pub(super) String);

impl Drop for ShownOnFailure {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("{}", self.0);
        }
    }
}

/// Checks a seeded run of policies, and returns how many pairs were allowed and denied, and how
/// many policies took several parts.
fn compare(seeds: std::ops::Range<u64>) -> [usize; 3] {
    let normalizer = normalizer();
    let matrices = Matrices::build();
    let mut counts = [0; 3];
    for seed in seeds {
        let mut generator = Generator(StdRng::seed_from_u64(seed));
        let effects = [
            vec!["permit"; generator.0.gen_range(2..7)],
            vec!["forbid"; generator.pick(&[0, 1, 2, 4])],
        ]
        .concat();
        let text: String = effects
            .into_iter()
            .map(|effect| generator.policy(effect))
            .collect();
        let _shown = ShownOnFailure(format!("seed {seed}:\n{text}"));
        let policy = Policy::parse(&text, &normalizer, Purpose::Private).unwrap();
        let compiled = policy.compile().unwrap();
        let floor = policy.to_floor();
        counts[2] += usize::from(compiled.rules.parts() > 1);
        let mut to_prove = seed % 10 == 0;
        let committed = to_prove
            .then(|| Committed::new(compiled.rules.clone(), compiled.identities.clone()).unwrap());
        for _ in 0..200 {
            let (call, context) = generator.request(&normalizer);
            let verdicts = agreed(&policy, &floor, &compiled, &call, &context);
            verdicts
                .iter()
                .for_each(|allowed| counts[usize::from(!allowed)] += 1);
            if let Some(committed) = committed.as_ref().filter(|_| verdicts.contains(&true)) {
                assert_listed(committed, &normalizer, &call, &context);
            }
            if to_prove && verdicts[0] {
                to_prove = false;
                assert_provable(&compiled, &call, &context, &matrices);
            }
        }
    }
    counts
}

/// A tool that some call is allowed to is never hidden.
fn assert_listed(committed: &Committed, normalizer: &Normalizer, call: &Call, context: &Context) {
    let action = normalizer
        .action(&call.server, call.method, &call.name)
        .unwrap();
    let groups: Vec<_> = context
        .groups
        .iter()
        .filter(|group| normalizer.groups().contains(group))
        .cloned()
        .collect();
    let name = (action.name == "*").then(|| zkmcp_facts::atoms::value("input.name", &call.name));
    let known = zkmcp_facts::atoms::caller(&action.key(), &context.agent, &groups)
        .into_iter()
        .chain(name);
    assert!(
        committed.might_allow(
            &zkmcp_facts::Check::new(known.collect()).unwrap(),
            name.is_some()
        ),
        "{call:?}"
    );
}

fn assert_provable(compiled: &Compiled, call: &Call, context: &Context, matrices: &Matrices) {
    let committed = Committed::from_json(
        &Committed::new(compiled.rules.clone(), compiled.identities.clone())
            .unwrap()
            .to_json()
            .unwrap(),
    )
    .unwrap();
    let check = compiled
        .normalizer
        .read(call)
        .unwrap()
        .unwrap()
        .checks(context)
        .unwrap()[0]
        .atoms()
        .unwrap();
    let salt = Salt::random().derive("test", 0);
    for (part, witness) in (1..).zip(committed.witnesses(&check, salt).unwrap()) {
        let public = PublicInputs {
            root: committed.root(),
            facts_commitment: check.commitment(salt),
            binding: salt,
            part,
        };
        assert_eq!(holds(&public, &witness), Ok(()));
        assert_eq!(
            matrices
                .broken(&Assignment::new(&public, &witness).variables)
                .next(),
            None
        );
    }
}

#[test]
fn compiled_rules_agree_with_cedar_on_100_000_pairs() {
    let halves = [0..250, 250..500].map(|seeds| {
        std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(|| compare(seeds))
            .unwrap()
    });
    let [a, b] = halves.map(|half| half.join().unwrap());
    let [allowed, denied, spread] = std::array::from_fn(|at| a[at] + b[at]);
    println!("{allowed} allowed, {denied} denied, {spread} policies of several parts");
    assert!(allowed + denied >= 100_000);
    assert!(
        allowed.min(denied) > 20_000 && spread > 10,
        "{allowed} allowed, {denied} denied, {spread} spread"
    );
}
