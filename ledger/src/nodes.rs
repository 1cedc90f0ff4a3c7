//! The hashes of the log's tree that a consistency proof needs.
//!
//! They are worked out from the entries when a proof is first asked for, a page at a time, and never
//! by an append. So a call pays nothing for them, an older ledger gets them without holding up its
//! gateways, and a ledger that has no witness never has any.

use std::ops::Range;

use zkmcp_receipt::{Checkpoint, Digest, Frontier, consistency_path, leaf_hash, node_hash};

use crate::{
    error::LedgerError,
    sql::{Sql, params},
};

/// The lowest node that is stored stands for 2 to this power of entries. Lower ones are hashed afresh.
const LOWEST: u32 = 6;
const BLOCK: u64 = 1 << LOWEST;

/// One transaction stores the nodes of this many blocks.
const BLOCKS_AT_ONCE: u64 = 64;

/// The proof that `checkpoint`, which is this log's, extends its first `old` entries.
pub(crate) fn consistency_proof(
    sql: &Sql,
    old: u64,
    checkpoint: &Checkpoint,
) -> Result<Vec<Digest>, LedgerError> {
    let path = consistency_path(old, checkpoint.size);
    if path.is_empty() {
        return Ok(Vec::new());
    }
    if !catch_up(sql, checkpoint)? {
        // They may be of entries that were lost. A proof from them would raise a false alarm.
        sql.write_one("DELETE FROM nodes", &[])?;
        if !catch_up(sql, checkpoint)? {
            let why = "its entries do not hash to its root: one was changed or lost";
            return Err(LedgerError::Unavailable(why.into()));
        }
    }
    path.into_iter().map(|part| root_of(sql, part)).collect()
}

/// Stores the nodes that are missing, and says whether all of them then give the checkpoint's root.
fn catch_up(sql: &Sql, checkpoint: &Checkpoint) -> Result<bool, LedgerError> {
    let stored: i64 = sql.one(
        "SELECT coalesce(max(number) + 1, 0) FROM nodes WHERE height = ?1",
        params![LOWEST],
    )?;
    let blocks = checkpoint.size / BLOCK;
    for first in (stored.cast_unsigned()..blocks).step_by(BLOCKS_AT_ONCE as usize) {
        let page = first..blocks.min(first + BLOCKS_AT_ONCE);
        let hashes = page.map(|block| hash_entries(sql, block * BLOCK..(block + 1) * BLOCK));
        // The write lock is taken only once the entries are hashed.
        let hashes = hashes.collect::<Result<Vec<_>, _>>()?;
        let open = sql.write()?;
        for (block, hash) in (first..).zip(hashes) {
            store(&open, LOWEST, block, hash)?;
        }
        open.commit()?;
    }
    Ok(root_of(sql, 0..checkpoint.size)? == checkpoint.root)
}

/// Stores a node, and each above it that it completes. Another process may have done so already.
fn store(sql: &Sql, height: u32, number: u64, hash: Digest) -> Result<(), LedgerError> {
    sql.execute(
        "INSERT INTO nodes (height, number, hash) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
        params![height, number.cast_signed(), hash],
    )?;
    if number.is_multiple_of(2) {
        return Ok(());
    }
    let parent = node_hash(stored(sql, height, number - 1)?, hash);
    store(sql, height + 1, number / 2, parent)
}

fn stored(sql: &Sql, height: u32, number: u64) -> Result<Digest, LedgerError> {
    sql.one(
        "SELECT hash FROM nodes WHERE height = ?1 AND number = ?2",
        params![height, number.cast_signed()],
    )
}

/// The entries are those below one node of the tree.
fn root_of(sql: &Sql, entries: Range<u64>) -> Result<Digest, LedgerError> {
    let count = entries.end - entries.start;
    if count < BLOCK {
        return hash_entries(sql, entries);
    }
    let height = count.ilog2();
    let left = stored(sql, height, entries.start >> height)?;
    if count.is_power_of_two() {
        return Ok(left);
    }
    let right = root_of(sql, entries.start + (1 << height)..entries.end)?;
    Ok(node_hash(left, right))
}

fn hash_entries(sql: &Sql, entries: Range<u64>) -> Result<Digest, LedgerError> {
    let mut frontier = Frontier::default();
    sql.each(
        "SELECT entry FROM entries WHERE position >= ?1 AND position < ?2 ORDER BY position",
        params![entries.start.cast_signed(), entries.end.cast_signed()],
        |entry: String| {
            frontier.push(leaf_hash(entry.as_bytes()));
            Ok(())
        },
    )?;
    Ok(frontier.root())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::STEPS;

    fn append(sql: &Sql, entries: &mut Vec<String>, count: usize, word: &str) {
        let open = sql.write().unwrap();
        for position in entries.len()..entries.len() + count {
            entries.push(format!("{word} {position}"));
            let row = params![position as i64, entries[position]];
            open.execute("INSERT INTO entries VALUES (?1, ?2)", row)
                .unwrap();
        }
        open.commit().unwrap();
    }

    fn frontier(entries: &[String]) -> Frontier {
        let mut frontier = Frontier::default();
        for entry in entries {
            frontier.push(leaf_hash(entry.as_bytes()));
        }
        frontier
    }

    fn assert_proves(sql: &Sql, entries: &[String]) {
        let checkpoint = Checkpoint::of(&entries[0], &frontier(entries));
        let size = checkpoint.size;
        let root =
            |part: Range<u64>| frontier(&entries[part.start as usize..part.end as usize]).root();
        for old in [1, 63, 64, 65, 128, size / 2, size - 1, size] {
            let expected = Vec::from_iter(consistency_path(old, size).into_iter().map(root));
            let proof = consistency_proof(sql, old, &checkpoint).unwrap();
            assert_eq!(proof, expected, "{old} to {size}");
        }
    }

    #[test]
    fn proofs_from_stored_nodes_are_those_from_all_the_entries_as_a_log_grows() {
        let folder = tempfile::tempdir().unwrap();
        let sql = Sql::sqlite(&folder.path().join("ledger.sqlite"), &STEPS).unwrap();
        let mut entries = Vec::new();
        for count in [2, 62, 1, 191, 4500] {
            append(&sql, &mut entries, count, "entry");
            assert_proves(&sql, &entries);
        }
        let nodes: i64 = sql.one("SELECT count(*) FROM nodes", &[]).unwrap();
        assert!(nodes < entries.len() as i64 / 32);
    }

    #[test]
    fn nodes_of_entries_that_were_lost_are_worked_out_again() {
        let folder = tempfile::tempdir().unwrap();
        let sql = Sql::sqlite(&folder.path().join("ledger.sqlite"), &STEPS).unwrap();
        let mut entries = Vec::new();
        append(&sql, &mut entries, 300, "entry");
        assert_proves(&sql, &entries);
        sql.write_one("DELETE FROM entries WHERE position >= 100", &[])
            .unwrap();
        entries.truncate(100);
        append(&sql, &mut entries, 200, "other");
        assert_proves(&sql, &entries);
    }
}
