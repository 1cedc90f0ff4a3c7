//! The Merkle tree whose leaves are rules.

use ark_bn254::Fr;
use ark_ff::AdditiveGroup;

use crate::{
    builder::Plain,
    digest::Element,
    poseidon,
    size::{ARITY, DEPTH, MAX_LEAVES, TooLarge},
};

/// From the leaves up, all eight children of each ancestor of one leaf.
pub(crate) type Path = [[Fr; ARITY]; DEPTH];

pub struct Tree {
    levels: Vec<Level>,
    root: Element,
}

/// The nodes that have a rule below them, and the value of every other node at their height.
struct Level {
    nodes: Vec<Fr>,
    unused: Fr,
}

impl Level {
    fn children(&self, parent: usize) -> [Fr; ARITY] {
        std::array::from_fn(|child| {
            self.nodes
                .get(parent * ARITY + child)
                .copied()
                .unwrap_or(self.unused)
        })
    }
}

impl Tree {
    /// `unused` fills the other leaves. Nobody must know a rule that hashes to it.
    pub fn new(leaves: &[Element], unused: Element) -> Result<Self, TooLarge> {
        if leaves.len() > MAX_LEAVES {
            return Err(TooLarge::Tree(leaves.len()));
        }
        let mut levels = Vec::new();
        let mut level = Level {
            nodes: leaves.iter().map(|leaf| leaf.0).collect(),
            unused: unused.0,
        };
        for _ in 0..DEPTH {
            let parents = 0..level.nodes.len().div_ceil(ARITY);
            let nodes = parents
                .map(|parent| node(&level.children(parent)))
                .collect();
            let above = Level {
                nodes,
                unused: node(&[level.unused; ARITY]),
            };
            levels.push(std::mem::replace(&mut level, above));
        }
        let [root, ..] = level.children(0);
        Ok(Self {
            levels,
            root: Element(root),
        })
    }

    pub fn root(&self) -> Element {
        self.root
    }

    pub fn path(&self, mut index: usize) -> Path {
        let mut path = [[Fr::ZERO; ARITY]; DEPTH];
        for (children, level) in path.iter_mut().zip(&self.levels) {
            index /= ARITY;
            *children = level.children(index);
        }
        path
    }
}

pub(crate) fn node(children: &[Fr; ARITY]) -> Fr {
    poseidon::hash(&mut Plain, Fr::ZERO, children)
}
