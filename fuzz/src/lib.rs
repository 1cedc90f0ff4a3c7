//! What the fuzzer runs. No input may panic, and what is taken must mean one thing.

mod attestations;
mod claims;
mod evidence;
mod guard_logs;
mod keys;
mod laptops;
mod messages;
mod reviews;
mod rules;
mod shell;
mod sql;
mod witnesses;

/// It is private to the gateway, and needs only this of it.
#[expect(dead_code, unused_imports, reason = "only its readers are fuzzed")]
#[path = "../../gateway/src/wire/mod.rs"]
mod wire;

pub struct FuzzTarget {
    pub name: &'static str,
    pub run: fn(&[u8]),
}

pub static TARGETS: [FuzzTarget; 17] = [
    FuzzTarget {
        name: "framing",
        run: messages::framing,
    },
    FuzzTarget {
        name: "json",
        run: |bytes| as_text(bytes, messages::json),
    },
    FuzzTarget {
        name: "facts",
        run: |bytes| as_text(bytes, rules::facts),
    },
    FuzzTarget {
        name: "cards",
        run: |bytes| as_text(bytes, evidence::cards),
    },
    FuzzTarget {
        name: "receipts",
        run: |bytes| as_text(bytes, evidence::receipts),
    },
    FuzzTarget {
        name: "exports",
        run: evidence::exports,
    },
    FuzzTarget {
        name: "guard-logs",
        run: guard_logs::guard_logs,
    },
    FuzzTarget {
        name: "claims",
        run: claims::proofs,
    },
    FuzzTarget {
        name: "attestations",
        run: attestations::attestations,
    },
    FuzzTarget {
        name: "disclosures",
        run: |bytes| as_text(bytes, reviews::disclosures),
    },
    FuzzTarget {
        name: "witnesses",
        run: |bytes| as_text(bytes, witnesses::witnesses),
    },
    FuzzTarget {
        name: "keys",
        run: keys::keys,
    },
    FuzzTarget {
        name: "large-keys",
        run: keys::large_keys,
    },
    FuzzTarget {
        name: "policy",
        run: |bytes| as_text(bytes, rules::policy),
    },
    FuzzTarget {
        name: "laptops",
        run: laptops::laptops,
    },
    FuzzTarget {
        name: "shell",
        run: |bytes| as_text(bytes, shell::commands),
    },
    FuzzTarget {
        name: "sql",
        run: |bytes| as_text(bytes, sql::statements),
    },
];

fn as_text(bytes: &[u8], run: fn(&str)) {
    if let Ok(text) = str::from_utf8(bytes) {
        run(text);
    }
}

#[macro_export]
macro_rules! released {
    ($name:literal) => {
        include_str!(concat!("../../tests/released/0.1.0/", $name))
    };
}
