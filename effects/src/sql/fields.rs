//! To PostgreSQL, `x.f` is the call `f(x)` if `x` has no column `f`. So `(9).pg_sleep` sleeps, and
//! so does `SELECT n.pg_sleep FROM unnest(ARRAY[9]) n`.

use std::collections::{BTreeMap, BTreeSet};

use sqlparser::ast::{AccessExpr, Expr, Ident, ObjectName, TableAlias};

use super::{
    database::Dialect,
    findings::{Findings, UNCLEAR},
};

/// The columns that built-in functions give their rows.
const USUAL_COLUMNS: [&str; 3] = ["key", "value", "ordinality"];

/// The fields of one statement. A name counts wherever it stands, whatever its scope.
#[derive(Default)]
pub(super) struct Fields {
    /// By its name in the query, the columns that a function in a `FROM` surely has.
    functions: BTreeMap<String, BTreeSet<String>>,
    /// Each `x.f`.
    uses: Vec<(Ident, Ident)>,
}

fn fold(name: &Ident) -> String {
    Dialect::Postgres.fold(name)
}

impl Fields {
    pub(super) fn function(&mut self, own_name: &Ident, alias: Option<&TableAlias>) {
        let name = fold(alias.map_or(own_name, |alias| &alias.name));
        let listed = alias.into_iter().flat_map(|alias| &alias.columns);
        let mut columns: BTreeSet<_> = listed.map(|column| fold(&column.name)).collect();
        if columns.is_empty() {
            columns.insert(name.clone());
        }
        self.functions
            .entry(name)
            .and_modify(|known| known.retain(|column| columns.contains(column)))
            .or_insert(columns);
    }

    pub(super) fn expression(&mut self, expression: &Expr, findings: &mut Findings) {
        match expression {
            Expr::CompoundIdentifier(parts) => {
                if let [.., row, field] = parts.as_slice() {
                    self.uses.push((row.clone(), field.clone()));
                }
            }
            Expr::CompoundFieldAccess { root, access_chain } => {
                self.chain(root, access_chain, findings);
            }
            _ => {}
        }
    }

    fn chain(&mut self, root: &Expr, chain: &[AccessExpr], findings: &mut Findings) {
        // It is `None` once what has been read is a value, and no longer the name of a table.
        let mut row = match root {
            Expr::Identifier(name) => Some(name),
            _ => None,
        };
        for access in chain {
            match (access, row) {
                (AccessExpr::Subscript(_), _) => row = None,
                (AccessExpr::Dot(Expr::Identifier(field)), Some(name)) => {
                    self.uses.push((name.clone(), field.clone()));
                    row = Some(field);
                }
                (AccessExpr::Dot(Expr::Identifier(field)), None) => call(field, findings),
                (AccessExpr::Dot(_), _) => findings.unknown(UNCLEAR),
            }
        }
    }

    pub(super) fn finish(self, findings: &mut Findings) {
        for (row, field) in &self.uses {
            let columns = self.functions.get(&fold(row));
            if columns.is_some_and(|columns| !columns.contains(&fold(field))) {
                call(field, findings);
            }
        }
    }
}

fn call(field: &Ident, findings: &mut Findings) {
    if findings.dialect == Dialect::Postgres && !USUAL_COLUMNS.contains(&fold(field).as_str()) {
        findings.function(&ObjectName::from(vec![field.clone()]));
    }
}
