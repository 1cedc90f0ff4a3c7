//! Random policies on random folders: a few checks must decide as Cedar does, file by file.

use std::{collections::BTreeMap, fs};

use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};
use serde_json::json;
use zkmcp_facts::{Call, Check, Context, Disk, Floor, Normalizer, Opinion, Pool, Workspace};

use super::{call, context, goals::meets, on_a_deep_stack};
use crate::{ClaimGoals, ClaimRules, Compiled, Compiler, Policy, Purpose};

const FACTS: &str = r#"
[servers.box.tools.tree]
effects = [{ type = "read", from = ["/path"], subtree = true }]
[servers.box.tools.file]
effects = [{ type = "read", from = ["/path"] }]
"#;

const FOLDERS: [&str; 5] = ["a", "ab", "secrets", "B", ".git"];
const FILES: [&str; 12] = [
    ".env",
    ".ENV",
    ".env.local",
    "id_rsa",
    "index",
    "k.pem",
    "K.PEM",
    "m.rs",
    "n.rs",
    "c.json",
    "d.json",
    "Straße",
];

const TREES: usize = 6;
const CALLS_FOR_A_POLICY: usize = 50;

/// A workspace, and each path in it from its root.
struct Tree {
    _folder: tempfile::TempDir,
    disk: Disk,
    paths: Vec<String>,
}

impl Tree {
    fn grow(rng: &mut StdRng) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut paths = Vec::new();
        let mut pending = vec![String::new()];
        while let Some(here) = pending.pop() {
            fs::create_dir_all(folder.path().join(&here)).unwrap();
            let files = rng.gen_range(2..8);
            for name in FILES.choose_multiple(rng, files) {
                fs::write(folder.path().join(&here).join(name), "").unwrap();
                paths.push(format!("{here}{name}"));
            }
            if here.matches('/').count() < 3 && paths.len() < 50 {
                for name in FOLDERS.choose_multiple(rng, 2) {
                    paths.push(format!("{here}{name}"));
                    pending.push(format!("{here}{name}/"));
                }
            }
        }
        let workspace = Workspace::given(folder.path(), None).unwrap();
        Self {
            disk: Disk::new(true, &[]).unwrap().in_workspace(workspace),
            _folder: folder,
            paths,
        }
    }

    /// The root or one of its folders, and all that is in that.
    fn part(&self, rng: &mut StdRng) -> (&str, Vec<&str>) {
        let is_a_folder = |path: &&String| FOLDERS.contains(&path.rsplit('/').next().unwrap());
        let folders: Vec<_> = self.paths.iter().filter(is_a_folder).collect();
        let all = self.paths.iter().map(String::as_str);
        if rng.gen_bool(0.3) {
            return (".", all.chain(["."]).collect());
        }
        let top = folders.choose(rng).unwrap().as_str();
        let inside = all.filter(|path| *path == top || path.starts_with(&format!("{top}/")));
        (top, inside.collect())
    }
}

fn test_of_a_path(rng: &mut StdRng, tree: &Tree) -> String {
    let folder = FOLDERS.choose(rng).unwrap();
    let other = FOLDERS.choose(rng).unwrap();
    let file = FILES.choose(rng).unwrap();
    let path = tree.paths.choose(rng).unwrap();
    let pattern = match rng.gen_range(0..11) {
        0 => return format!("context.input.path == \"$WORKSPACE/{path}\""),
        1 => return "context.tainted".into(),
        2 => format!("$WORKSPACE/{folder}/*"),
        3 => format!("$WORKSPACE/{folder}/{other}/*"),
        4 => format!("$WORKSPACE/{path}/*"),
        5 => format!("*/{file}"),
        6 => format!("*/{folder}/{file}"),
        7 => format!("*/{folder}/*"),
        8 => "*.pem".into(),
        9 => "*/.env*".into(),
        _ => "$WORKSPACE/*".into(),
    };
    format!("context.input.path like \"{pattern}\"")
}

fn condition(rng: &mut StdRng, tree: &Tree, depth: u32) -> String {
    if depth == 0 || rng.gen_bool(0.4) {
        return test_of_a_path(rng, tree);
    }
    let left = condition(rng, tree, depth - 1);
    let right = condition(rng, tree, depth - 1);
    match rng.gen_range(0..3) {
        0 => format!("({left} || {right})"),
        1 => format!("({left} && {right})"),
        _ => format!("({left} && !({right}))"),
    }
}

/// With `@disclose` only if it needs that, so that other names stay hidden.
fn marked(policy: String) -> String {
    let is_no_cut =
        |text: &str| text.starts_with("*.") || text.starts_with('*') && text.ends_with('*');
    if policy.split('"').any(is_no_cut) {
        return format!("@disclose {policy}");
    }
    policy
}

fn policy(rng: &mut StdRng, tree: &Tree, most_forbids: usize) -> String {
    let scope = "(principal, action == Effect::Action::\"read\", resource)";
    let permitted = match rng.gen_range(0..4) {
        0 => format!("!({})", condition(rng, tree, 1)),
        1 => format!("{} || {}", condition(rng, tree, 1), condition(rng, tree, 1)),
        _ => "context.input.path like \"$WORKSPACE/*\"".into(),
    };
    let mut text = marked(format!("permit {scope} when {{ {permitted} }};\n"));
    for _ in 0..rng.gen_range(0..=most_forbids) {
        let forbidden = condition(rng, tree, 2);
        text += &marked(format!("forbid {scope} when {{ {forbidden} }};\n"));
    }
    text
}

struct Judge<'a> {
    policy: Policy<'a>,
    floor_policy: Policy<'a>,
    floor: Floor,
    compiled: Compiled,
    tree: &'a Tree,
    caseless: bool,
}

/// How the gateway's questions about folders are answered.
#[derive(Clone, Copy, PartialEq)]
enum Advice {
    Honest,
    /// As a lying prover might, which gives the widest checks.
    AlwaysYes,
}

impl Judge<'_> {
    fn context(&self, tool: &str, path: &str, advice: Advice) -> (Call, Context) {
        let normalizer = &self.compiled.normalizer;
        let call = call("box", tool, &json!({ "path": path }));
        let reading = normalizer.read(&call).unwrap().unwrap();
        let mut on_disk = self.tree.disk.resolve(&reading).unwrap();
        on_disk.caseless = self.caseless;
        let allows =
            |check: &Check| advice == Advice::AlwaysYes || self.compiled.rules.allows(check);
        let mut opinion = Opinion {
            floor: Some(&self.floor),
            pool: &Pool::default(),
            allows: &mut |checks| checks.iter().map(allows).collect(),
        };
        let mut context = context(normalizer, "agent");
        on_disk.add_to(&mut context, &reading, &mut opinion);
        (call, context)
    }

    fn cedar_allows(&self, path: &str) -> bool {
        let (call, context) = self.context("file", path, Advice::Honest);
        let reading = self.compiled.normalizer.read(&call).unwrap().unwrap();
        reading.checks(&context).unwrap().iter().all(|facts| {
            let policies = [&self.policy, &self.floor_policy];
            policies
                .iter()
                .all(|policy| policy.decide(facts).unwrap().allowed)
        })
    }

    /// Whether the rules and the floor allow all of a folder, and whether a check stood for many paths.
    fn rules_allow(&self, top: &str, advice: Advice) -> (bool, bool) {
        let (call, context) = self.context("tree", top, advice);
        let reading = self.compiled.normalizer.read(&call).unwrap().unwrap();
        let checks = reading.checks(&context).unwrap();
        let allowed = checks.iter().all(|facts| {
            let by_rules = self.compiled.rules.allows(&facts.atoms().unwrap());
            assert_eq!(by_rules, self.policy.decide(facts).unwrap().allowed);
            by_rules && self.floor.check(facts).is_ok()
        });
        (allowed, checks.iter().any(|facts| facts.folder.is_some()))
    }
}

/// `ZKMCP_TEST_CASES` raises the number of calls.
#[test]
fn a_folder_is_allowed_exactly_if_cedar_allows_each_path_in_it() {
    on_a_deep_stack(|| {
        let cases = std::env::var("ZKMCP_TEST_CASES").map_or(3000, |count| count.parse().unwrap());
        let mut rng = StdRng::seed_from_u64(14);
        let trees: Vec<_> = (0..TREES).map(|_| Tree::grow(&mut rng)).collect();
        let normalizer = Normalizer::from_toml(FACTS).unwrap();
        let mut outcomes = BTreeMap::<_, usize>::new();
        for _ in 0..cases / CALLS_FOR_A_POLICY {
            let tree = trees.choose(&mut rng).unwrap();
            let private = policy(&mut rng, tree, 3);
            let mut public = "permit (principal, action, resource);".to_owned();
            if rng.gen_bool(0.3) {
                public = policy(&mut rng, tree, 1);
            }
            let policy = Policy::parse(&private, &normalizer, Purpose::Private).unwrap();
            let floor_policy = Policy::parse(&public, &normalizer, Purpose::Floor).unwrap();
            let mut judge = Judge {
                compiled: policy.compile().unwrap(),
                floor: floor_policy.to_floor(),
                policy,
                floor_policy,
                tree,
                caseless: false,
            };
            assert_eq!(judge.compiled.warnings, []);
            let mut by_cedar = BTreeMap::new();
            for _ in 0..CALLS_FOR_A_POLICY {
                // The paths of a policy are written for one tree, and are tried on the others too.
                let at = rng.gen_range(0..TREES);
                judge.tree = &trees[at];
                judge.caseless = rng.gen_bool(0.25);
                let (top, paths) = judge.tree.part(&mut rng);
                let expected = paths.into_iter().all(|path| {
                    let known = by_cedar.entry((path, judge.caseless));
                    *known.or_insert_with(|| judge.cedar_allows(path))
                });
                let case = format!(
                    "tree {at}, {top}, caseless {}:\n{private}{public}",
                    judge.caseless
                );
                let (allowed, has_folder) = judge.rules_allow(top, Advice::Honest);
                assert_eq!(allowed, expected, "{case}");
                let (allowed_widely, _) = judge.rules_allow(top, Advice::AlwaysYes);
                assert!(expected || !allowed_widely, "{case}");
                *outcomes.entry((allowed, has_folder)).or_default() += 1;
            }
        }
        println!("by (allowed, has a folder's check): {outcomes:?}");
        for allowed in [true, false] {
            assert!(outcomes[&(allowed, true)] > cases / 20, "{outcomes:?}");
        }
    });
}

#[test]
fn rules_for_folders_that_would_add_a_part_are_left_out_with_a_warning() {
    on_a_deep_stack(|| {
        let normalizer = Normalizer::from_toml(FACTS).unwrap();
        let secrets: Vec<_> = (0..200).map(|n| format!("$HOME/.key{n}")).collect();
        let text = format!(
            "permit (principal, action, resource);
             forbid (principal, action == Effect::Action::\"read\", resource)
             when {{ {}.contains(context.input.path) }};",
            json!(secrets)
        );
        let policy = Policy::parse(&text, &normalizer, Purpose::Private).unwrap();
        let compiled = policy.compile().unwrap();
        assert_eq!(compiled.rules.parts(), 1);
        assert!(
            compiled.warnings[0]
                .message
                .contains("do not fit for the effect box/read")
        );
    });
}

/// The checks were chosen for the card's policy, before anybody thought of the claim.
#[test]
fn a_folder_satisfies_a_claim_only_if_cedar_allows_each_path_that_it_stands_for() {
    on_a_deep_stack(|| {
        let mut rng = StdRng::seed_from_u64(16);
        let trees: Vec<_> = (0..TREES).map(|_| Tree::grow(&mut rng)).collect();
        let normalizer = Normalizer::from_toml(FACTS).unwrap();
        let everything = "permit (principal, action, resource);";
        let mut outcomes = BTreeMap::<_, usize>::new();
        for _ in 0..200 {
            let tree = trees.choose(&mut rng).unwrap();
            let private = policy(&mut rng, tree, 3);
            let is_the_policy = rng.gen_bool(0.2);
            let claim = if is_the_policy {
                private.clone()
            } else {
                policy(&mut rng, tree, 2)
            };
            let parse = |text, purpose| Policy::parse(text, &normalizer, purpose).unwrap();
            let mut judge = Judge {
                compiled: parse(&private, Purpose::Private).compile().unwrap(),
                policy: parse(&claim, Purpose::Floor),
                floor_policy: parse(everything, Purpose::Floor),
                floor: parse(everything, Purpose::Floor).to_floor(),
                tree,
                caseless: false,
            };
            let of_card = [&judge.compiled.normalizer];
            let rules = match ClaimRules::compile(Compiler::LATEST, &claim, &of_card) {
                Ok(mut compiled) => compiled.each.remove(0).rules,
                Err(problems) => {
                    assert!(!is_the_policy && problems[0].message.contains("disclosed"));
                    continue;
                }
            };
            for _ in 0..8 {
                judge.caseless = rng.gen_bool(0.25);
                let (top, paths) = tree.part(&mut rng);
                let advice = *[Advice::Honest, Advice::AlwaysYes]
                    .choose(&mut rng)
                    .unwrap();
                let (call, context) = judge.context("tree", top, advice);
                let reading = judge.compiled.normalizer.read(&call).unwrap().unwrap();
                let checks = reading.checks(&context).unwrap();
                let all_pass = |rules: &crate::Rules| {
                    let mut each = checks.iter();
                    each.all(|facts| rules.allows(&facts.atoms().unwrap()))
                };
                let passes = all_pass(&rules);
                let case = format!("{top}, caseless {}:\n{private}---\n{claim}", judge.caseless);
                assert!(
                    !passes || paths.iter().all(|path| judge.cedar_allows(path)),
                    "{case}"
                );
                assert!(
                    passes || !is_the_policy || !all_pass(&judge.compiled.rules),
                    "{case}"
                );
                let has_folder = checks.iter().any(|facts| facts.folder.is_some());
                *outcomes.entry((passes, has_folder)).or_default() += 1;
            }
        }
        println!("by (passes, has a folder's check): {outcomes:?}");
        for passes in [true, false] {
            assert!(outcomes[&(passes, true)] > 50, "{outcomes:?}");
        }
    });
}

/// An owner can put any rule in the tree, so the goals alone must keep each path to the claim.
#[test]
fn a_folder_meets_a_claims_goals_only_if_cedar_allows_each_path_that_it_stands_for() {
    on_a_deep_stack(|| {
        let mut rng = StdRng::seed_from_u64(20);
        let trees: Vec<_> = (0..TREES).map(|_| Tree::grow(&mut rng)).collect();
        let normalizer = Normalizer::from_toml(FACTS).unwrap();
        let everything = "permit (principal, action, resource);";
        let mut outcomes = BTreeMap::<_, usize>::new();
        for _ in 0..200 {
            let tree = trees.choose(&mut rng).unwrap();
            let private = policy(&mut rng, tree, 3);
            let claim = policy(&mut rng, tree, 2);
            let parse = |text, purpose| Policy::parse(text, &normalizer, purpose).unwrap();
            let mut judge = Judge {
                compiled: parse(&private, Purpose::Private).compile().unwrap(),
                policy: parse(&claim, Purpose::Floor),
                floor_policy: parse(everything, Purpose::Floor),
                floor: parse(everything, Purpose::Floor).to_floor(),
                tree,
                caseless: false,
            };
            let of_card = &judge.compiled.normalizer;
            let Ok(goals) = ClaimGoals::compile(Compiler::LATEST, &claim, of_card, None) else {
                continue;
            };
            for _ in 0..8 {
                judge.caseless = rng.gen_bool(0.25);
                let (top, paths) = tree.part(&mut rng);
                let advice = [Advice::Honest, Advice::AlwaysYes][rng.gen_range(0..2)];
                let (call, context) = judge.context("tree", top, advice);
                let reading = judge.compiled.normalizer.read(&call).unwrap().unwrap();
                let checks = reading.checks(&context).unwrap();
                let passes = checks.iter().all(|facts| meets(&goals, facts));
                assert!(
                    !passes || paths.iter().all(|path| judge.cedar_allows(path)),
                    "{top}, caseless {}:\n{private}---\n{claim}",
                    judge.caseless
                );
                let has_folder = checks.iter().any(|facts| facts.folder.is_some());
                *outcomes.entry((passes, has_folder)).or_default() += 1;
            }
        }
        println!("by (passes, has a folder's check): {outcomes:?}");
        for passes in [true, false] {
            assert!(outcomes[&(passes, true)] > 50, "{outcomes:?}");
        }
    });
}
