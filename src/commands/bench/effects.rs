//! What it costs to read a command, and to judge a large folder.

use std::{fs, path::Path};

use serde_json::{Value, json, value::to_raw_value};
use zkmcp_directory::{OperatorError, policy::on_large_stack};
use zkmcp_facts::{Call, Check, Context, Disk, Method, Normalizer, Opinion, Pool, Workspace};
use zkmcp_policy::{Compiled, Policy, Purpose};

use super::{
    figures::{Figures, Goal::AtMost},
    proofs::Proofs,
    samples::{median, time},
};
use crate::commands::scratch::Scratch;

const FACTS: &str = r#"
[servers.box.tools.exec]
effects = [{ type = "shell", from = ["/command"] }]
[servers.box.tools.query]
effects = [{ type = "sql", from = ["/sql"], dialect = "postgres" }]
"#;

/// It forbids a private name, a private folder and a disclosed pattern.
const POLICY: &str = r#"
permit (principal, action, resource);
forbid (principal, action == Effect::Action::"read", resource)
when { context.input.path like "*/.env" || context.input.path like "$WORKSPACE/secrets/*" };
@disclose
forbid (principal, action == Effect::Action::"read", resource)
when { context.input.path like "*.pem" };
"#;

const TEXT_BYTES: usize = 10_000;
const FILES_IN_A_FOLDER: usize = 100;

pub(super) fn measure(
    scratch: &Scratch,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let workspace = scratch.file("workspace");
    let files = 10_000 / divisor;
    plant(&workspace.join("small"), files)?;
    plant(&workspace.join("large"), 10 * files)?;
    let judge = Normalizing {
        compiled: on_large_stack(compile)?,
        disk: Disk::new(true, &[])?.in_workspace(Workspace::given(&workspace, None)?),
    };
    let rounds = (15 / divisor).max(1);
    let timed = |work: &dyn Fn() -> Result<f64, OperatorError>| {
        let samples: Result<Vec<_>, _> = (0..rounds).map(|_| work()).collect();
        samples.map(|samples| median(&samples))
    };
    let judging = |call: Call| timed(&|| time(|| judge.checks(&call)));
    let proofs = Proofs::new(scratch.directory()?)?;
    let engine = proofs.engine(zkmcp_directory::keys::kernel()?)?;
    let proof = timed(&|| proofs.one(Some(&engine)))?;

    let script = filled(|n| {
        let folder = n % 10;
        format!("grep -n 'fn main' small/0/{folder}.rs | sort | head -5 >> out/{folder}.txt 2>&1\n")
    });
    let statements = filled(|n| {
        format!("INSERT INTO notes SELECT id, lower(body) FROM drafts WHERE id = {n};\n")
    });
    for (id, what, call) in [
        ("readCommand", "a command", exec(&script)?),
        (
            "readSql",
            "SQL",
            call("query", &json!({ "sql": statements }))?,
        ),
    ] {
        let what = format!("reading {what} of 10 kB, against one proof");
        figures.add(id, what, judging(call)? / proof, "x", Some(AtMost(1.0)));
    }

    let others = judge.checks(&exec("grep x small/0/0.rs")?)?;
    let beyond = judge.checks(&exec("grep -r x small")?)? - others;
    let what = format!("checks for a folder of {files} files, beyond those for one file");
    figures.add("folderChecks", what, beyond as f64, "", Some(AtMost(4.0)));
    let small = judging(exec("grep -r x small")?)?;
    let large = judging(exec("grep -r x large")?)?;
    let what = "walking and arranging ten times the files";
    figures.add("walkGrowth", what, large / small, "x", Some(AtMost(12.0)));
    let what = format!("walking and arranging {files} files, against one proof");
    figures.add("walk", what, small / proof, "x", None);
    Ok(())
}

/// All that a gate does before it proves, with the prover's rules at hand.
struct Normalizing {
    compiled: Compiled,
    disk: Disk,
}

impl Normalizing {
    /// How many the call has. It is an error if one is not allowed, or if an effect is unknown.
    fn checks(&self, call: &Call) -> Result<usize, OperatorError> {
        let Compiled {
            normalizer, rules, ..
        } = &self.compiled;
        let reading = normalizer.read(call).map_err(OperatorError::wrong)?;
        let reading = reading.ok_or_else(|| OperatorError::wrong("the tool is not declared"))?;
        let on_disk = self.disk.resolve(&reading).map_err(OperatorError::wrong)?;
        let mut opinion = Opinion {
            floor: None,
            pool: &Pool::default(),
            allows: &mut |checks: &[Check]| {
                checks.iter().map(|check| rules.allows(check)).collect()
            },
        };
        let now = normalizer.time(jiff::Timestamp::now());
        let mut context = Context::new("default", Default::default(), now);
        on_disk.add_to(&mut context, &reading, &mut opinion);
        if let Some(reason) = context
            .effects
            .as_ref()
            .and_then(|effects| effects.unknown())
        {
            return Err(OperatorError::Wrong(format!(
                "an effect is unknown: {reason}"
            )));
        }
        let checks = reading.checks(&context).map_err(OperatorError::wrong)?;
        for facts in &checks {
            if !rules.allows(&facts.atoms().map_err(OperatorError::wrong)?) {
                return Err(OperatorError::wrong("the policy denies the call"));
            }
        }
        Ok(checks.len())
    }
}

fn compile() -> Result<Compiled, OperatorError> {
    let normalizer = Normalizer::from_toml(FACTS).map_err(OperatorError::wrong)?;
    let policy = Policy::parse(POLICY, &normalizer, Purpose::Private)
        .map_err(|_| OperatorError::wrong("the benchmark's policy does not parse"))?;
    policy.compile().map_err(OperatorError::wrong)
}

fn plant(top: &Path, files: usize) -> Result<(), OperatorError> {
    for folder in 0..files.div_ceil(FILES_IN_A_FOLDER) {
        let folder = top.join(folder.to_string());
        fs::create_dir_all(&folder)?;
        for file in 0..FILES_IN_A_FOLDER {
            fs::write(folder.join(format!("{file}.rs")), "")?;
        }
    }
    Ok(())
}

fn filled(line: impl Fn(usize) -> String) -> String {
    let mut text = String::new();
    let mut number = 0;
    while text.len() < TEXT_BYTES {
        text += &line(number);
        number += 1;
    }
    text
}

fn exec(command: &str) -> Result<Call, OperatorError> {
    call("exec", &json!({ "command": command }))
}

fn call(tool: &str, arguments: &Value) -> Result<Call, OperatorError> {
    Ok(Call {
        server: "box".into(),
        method: Method::CallTool,
        name: tool.into(),
        arguments: to_raw_value(arguments).map_err(OperatorError::wrong)?,
    })
}
