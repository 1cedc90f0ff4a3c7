//! Drafted facts take what the schema takes.

use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};
use serde_json::{Map, Value, json, value::to_raw_value};
use zkmcp_facts::{Call, Method, Normalizer};

use super::{effects, guess};
use crate::offer::OfferedTool;

/// A schema, and some values that it takes.
struct Sample {
    schema: Value,
    values: Vec<Value>,
}

fn assert_taken(schema: &Value, calls: &[Value]) -> String {
    let table = guess::table(schema, &Default::default());
    let facts = Normalizer::from_toml(&format!("[servers.s.tools.t]\n{table}")).unwrap();
    let normalizer = facts.for_card(Default::default()).unwrap();
    for arguments in calls {
        let call = Call {
            server: "s".into(),
            method: Method::CallTool,
            name: "t".into(),
            arguments: to_raw_value(arguments).unwrap(),
        };
        if let Err(invalid) = normalizer.read(&call) {
            panic!("{invalid}\nschema: {schema}\ncall: {arguments}\n{table}");
        }
    }
    table
}

fn scalar(name: &str, rng: &mut StdRng) -> Sample {
    let texts = match name {
        "path" | "dir" => json!(["/a", "/b/c"]),
        "to" => json!(["a@x.example"]),
        "url" => json!(["https://x.example/"]),
        _ => json!(["a", "", "null", "[1]", "{\"a\": NaN}"]),
    };
    let choices = [
        (json!({ "type": "string" }), texts.clone()),
        (json!({ "type": "string" }), texts),
        (
            json!({ "type": "string", "format": "date" }),
            json!(["2026-01-01"]),
        ),
        (
            json!({ "type": "integer", "default": 3 }),
            json!([0, -7, 9_007_199_254_740_993_i64]),
        ),
        (json!({ "type": "number" }), json!([1, 0.123_456])),
        (json!({ "type": "boolean" }), json!([true, false])),
        (json!({ "enum": ["x", "y"] }), json!(["x", "y"])),
        (json!({ "const": 4 }), json!([4])),
        (json!({}), json!([1, "a", null, [], { "k": 1 }])),
    ];
    let (schema, values) = choices.choose(rng).unwrap().clone();
    Sample {
        schema,
        values: values.as_array().unwrap().clone(),
    }
}

fn sample(name: &str, depth: u32, rng: &mut StdRng) -> Sample {
    if depth == 0 || rng.gen_bool(0.3) {
        return scalar(name, rng);
    }
    let Sample {
        mut schema,
        mut values,
    } = sample(name, depth - 1, rng);
    match rng.gen_range(0..8) {
        0 => {
            schema = json!({ "anyOf": [schema, { "type": "null" }] });
            values.push(Value::Null);
        }
        1 if schema["type"].is_string() => {
            schema["type"] = json!([schema["type"], "null"]);
            values.push(Value::Null);
        }
        2 => {
            let other = sample(name, depth - 1, rng);
            schema = json!({ "anyOf": [schema, other.schema] });
            values.extend(other.values);
        }
        3 => schema = json!({ "allOf": [schema, { "description": "more" }] }),
        4 => {
            schema = json!({ "type": "array", "items": schema });
            values = vec![json!([]), json!(values)];
        }
        5 => {
            schema = json!({ "type": "array", "items": schema, "minItems": 1 });
            values = vec![json!([values[0]]), json!(values)];
        }
        _ => return object(depth - 1, rng),
    }
    Sample { schema, values }
}

fn object(depth: u32, rng: &mut StdRng) -> Sample {
    let count = rng.gen_range(2..5);
    let names: Vec<_> = ["path", "dir", "to", "url", "id", "name", "body", "a/b"]
        .choose_multiple(rng, count)
        .copied()
        .collect();
    let samples: Vec<_> = names.iter().map(|name| sample(name, depth, rng)).collect();
    let properties: Map<_, _> = names
        .iter()
        .zip(&samples)
        .map(|(name, sample)| ((*name).to_owned(), sample.schema.clone()))
        .collect();
    let required: Vec<_> = names
        .iter()
        .filter(|_| rng.gen_bool(0.4))
        .copied()
        .collect();
    let mut schema = json!({ "type": "object", "properties": properties, "required": required });
    let has_choice = rng.gen_bool(0.3);
    if has_choice {
        schema["anyOf"] = json!([{ "required": [names[0]] }, { "required": [names[1]] }]);
    }
    let is_open = rng.gen_bool(0.2);
    if is_open {
        schema["additionalProperties"] = true.into();
    }
    let mut values = Vec::new();
    for number in 0..4 {
        let mut value = Map::new();
        for (at, (name, sample)) in names.iter().zip(&samples).enumerate() {
            if required.contains(name) || (has_choice && at == number % 2) || rng.gen_bool(0.4) {
                value.insert(
                    (*name).to_owned(),
                    sample.values.choose(rng).unwrap().clone(),
                );
            }
        }
        if is_open {
            value.insert("other".into(), 1.into());
        }
        values.push(value.into());
    }
    Sample { schema, values }
}

#[test]
fn drafted_facts_take_every_call_that_a_seeded_schema_takes() {
    let mut rng = StdRng::seed_from_u64(1);
    let mut facts = 0;
    for _ in 0..2000 {
        let Sample { schema, values } = object(3, &mut rng);
        facts += assert_taken(&schema, &values).matches("facts.").count();
    }
    assert!(facts > 1000, "only {facts} facts were drafted");
}

#[test]
fn a_fact_is_required_only_if_every_call_gives_it_a_value() {
    let text = json!({ "type": "string" });
    let schema = json!({
        "$defs": { "text": text },
        "properties": { "id": text, "name": text, "kind": { "$ref": "#/$defs/text" }, "label": { "type": ["string", "null"] } },
        "required": ["label"],
        "oneOf": [{ "required": ["id", "kind"] }, { "required": ["name", "kind"] }],
    });
    let calls = [
        json!({ "id": "a", "kind": "k", "label": null }),
        json!({ "name": "a", "kind": "k", "label": "l" }),
    ];
    let table = assert_taken(&schema, &calls);
    let required: Vec<_> = table
        .lines()
        .filter(|line| !line.contains("optional"))
        .collect();
    assert_eq!(
        required,
        [r#"facts.kind = { type = "string", from = ["/kind"], list = false }"#]
    );
}

#[test]
fn a_key_that_only_a_condition_or_required_names_is_declared() {
    let schema = json!({
        "properties": { "kind": { "type": "string" } },
        "required": ["token"],
        "if": { "properties": { "kind": { "const": "a" } } },
        "then": { "properties": { "size": { "type": "integer" } }, "required": ["size"] },
    });
    assert_taken(
        &schema,
        &[
            json!({ "kind": "a", "size": 1, "token": [] }),
            json!({ "kind": "b", "token": 1 }),
        ],
    );
}

#[test]
fn a_schema_that_refers_to_itself_is_drafted() {
    let node = json!({ "properties": { "path": { "type": "string" }, "next": { "$ref": "#" }, "loop": { "$ref": "#/properties/loop" } } });
    let table = assert_taken(&node, &[json!({ "next": { "path": "/a" }, "loop": 1 })]);
    assert!(table.contains("/next/path"), "{table}");
}

/// The table that is drafted for a tool whose arguments are all required.
fn drafted(name: &str, description: &str, properties: Value) -> String {
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    let tool = OfferedTool {
        name: name.into(),
        description: description.into(),
        input_schema: json!({ "properties": properties, "required": required }),
    };
    let table = guess::table(&tool.input_schema, &effects::guess(&tool, None));
    Normalizer::from_toml(&format!("[servers.s.tools.t]\n{table}")).unwrap();
    table
}

#[test]
fn an_argument_that_looks_like_sql_gets_an_effect_in_the_dialect_that_is_spoken_of() {
    let text = json!({ "type": "string" });
    for (tool, description, argument, dialect) in [
        ("run", "Runs it on PostgreSQL.", "sql", "postgres"),
        ("read", "Query the SQLite database", "query", "sqlite"),
        ("mysql_query", "", "statement", "mysql"),
        ("run", "On MariaDB", "rawSQLQuery", "mysql"),
    ] {
        assert_eq!(
            drafted(tool, description, json!({ argument: text })),
            format!(
                "effects = [{{ type = \"sql\", from = [\"/{argument}\"], dialect = \"{dialect}\" }}]\n"
            )
        );
    }
    let table = drafted("run", "", json!({ "sql": text }));
    assert!(table.starts_with("# The dialect is a guess"), "{table}");
}

#[test]
fn a_search_or_a_choice_among_commands_gets_no_effect() {
    let query = json!({ "query": { "type": "string" } });
    let choice = json!({ "command": { "type": "string", "enum": ["start", "stop"] } });
    for table in [
        drafted("lookup", "Finds pages.", query.clone()),
        drafted("search_docs", "Finds pages on PostgreSQL.", query.clone()),
        drafted("find", "Runs a NoSQL or GraphQL query.", query),
        drafted("service", "", choice),
    ] {
        assert!(!table.contains("effects"), "{table}");
    }
}

#[test]
fn a_command_gets_its_folder_and_nothing_that_changes_it_is_free() {
    let text = json!({ "type": "string" });
    let properties = json!({
        "command": text,
        "workingDir": text,
        "args": { "type": "array", "items": text },
        "env": { "type": "object" },
        "timeout": { "type": "integer" },
        "description": text,
    });
    let table = drafted("exec", "", properties);
    let lines: Vec<_> = table
        .lines()
        .filter(|line| !line.starts_with('#'))
        .collect();
    let expected = [
        "effects = [",
        r#"  { type = "shell", from = ["/command"], cwd = "/workingDir" },"#,
        r#"  { type = "unknown", from = ["/args"], optional = true },"#,
        "]",
        r#"free = ["description", "timeout"]"#,
    ];
    assert_eq!(lines, expected);
}
