//! Follows every way through a command's lists, branches and loops.

use std::{mem, rc::Rc};

use super::{
    argument::{Argument, Doubt},
    limits::Limited,
    programs::Input,
    reader::Reader,
    state::{Outcome, State, States, Value},
    syntax::{self, Connective, Node, Word},
};

/// A longer loop is read once, with a variable that is not known.
const MOST_TURNS: usize = 256;

impl Reader<'_> {
    /// Reads a text that a shell in this state is given.
    pub(super) fn script(&mut self, text: &str, state: State) -> Limited<Outcome> {
        self.work.add(text.len())?;
        let script = syntax::parse(text, self.depth)?;
        if script.needs_bash {
            self.needs_bash();
        }
        self.node(&script.body, &state.into())
    }

    pub(super) fn needs_bash(&mut self) {
        if self.in_other_shell {
            self.unknown("a shell other than bash is given the syntax of bash");
        }
    }

    pub(super) fn node(&mut self, node: &Node, states: &States) -> Limited<Outcome> {
        self.work.add(0)?;
        match node {
            Node::Simple(simple) => self.simple(simple, states, Input::Other),
            Node::Lines(lines) => self.lines(lines, states),
            Node::Sequence(nodes) => self.sequence(nodes, states),
            Node::Chain(first, rest) => self.chain(first, rest, states),
            Node::Pipeline(nodes) => self.pipeline(nodes, states),
            Node::Redirected(body, redirections) => self.redirected(body, redirections, states),
            Node::Not(body) => self.node(body, states).map(|outcome| Outcome {
                succeeded: outcome.failed,
                failed: outcome.succeeded,
            }),
            Node::Background(body) => self.background(body, states),
            Node::Subshell(body) => self.nested(|reader| reader.subshell(body, states)),
            Node::If(branches) => self.nested(|reader| reader.branches(branches, states)),
            Node::While { condition, body } => {
                self.escapable(|reader| reader.repeat(Some(condition), body, None, states))
            }
            Node::For { name, values, body } => {
                self.escapable(|reader| reader.for_loop(name, values.as_deref(), body, states))
            }
            Node::Case {
                words,
                bodies,
                falls_through,
            } => self.nested(|reader| reader.case(words, bodies, *falls_through, states)),
            Node::Function { name, body } => self.define(name, body, states),
            Node::Unparsed => {
                self.unknown("it does not parse");
                Ok(Outcome::either(states.clone()))
            }
        }
    }

    fn lines(&mut self, lines: &[Node], states: &States) -> Limited<Outcome> {
        let around = mem::take(&mut self.abandoned);
        let mut outcome = Outcome::either(states.clone());
        let mut last = states.clone();
        for line in lines {
            outcome = self.next(line, outcome.all(), &mut last)?;
            outcome.failed.add_all(&mem::take(&mut self.abandoned));
        }
        self.abandoned = around;
        Ok(outcome)
    }

    fn sequence(&mut self, nodes: &[Node], states: &States) -> Limited<Outcome> {
        let mut outcome = Outcome::either(states.clone());
        let mut last = states.clone();
        for node in nodes {
            outcome = self.next(node, outcome.all(), &mut last)?;
        }
        Ok(outcome)
    }

    /// What no way leads to, as after `exit`, is judged too: in the `last` states that there were.
    fn next(&mut self, node: &Node, states: States, last: &mut States) -> Limited<Outcome> {
        if states.is_empty() {
            return self.subshell(node, last).map(|_| Outcome::default());
        }
        *last = states;
        self.node(node, last)
    }

    fn chain(
        &mut self,
        first: &Node,
        rest: &[(Connective, Node)],
        states: &States,
    ) -> Limited<Outcome> {
        let mut outcome = self.node(first, states)?;
        let mut last = states.clone();
        for (connective, node) in rest {
            let going_on = mem::take(match connective {
                Connective::And => &mut outcome.succeeded,
                Connective::Or => &mut outcome.failed,
            });
            outcome.add(&self.next(node, going_on, &mut last)?);
        }
        Ok(outcome)
    }

    fn pipeline(&mut self, nodes: &[Node], states: &States) -> Limited<Outcome> {
        let first = self.disk.next_step();
        self.disk.concurrency += 1;
        for (position, node) in nodes.iter().enumerate() {
            match node {
                Node::Simple(simple) if position > 0 => self.simple(simple, states, Input::Pipe)?,
                _ => self.subshell(node, states)?,
            };
        }
        self.disk.concurrency -= 1;
        self.disk.overlap(first);
        Ok(Outcome::either(states.clone()))
    }

    pub(super) fn background(&mut self, body: &Node, states: &States) -> Limited<Outcome> {
        let first = self.disk.next_step();
        self.disk.concurrency += 1;
        let outcome = self.subshell(body, states)?;
        self.disk.concurrency -= 1;
        self.disk.postpone(first);
        Ok(outcome)
    }

    /// Nothing that a subshell does to its state lasts.
    pub(super) fn subshell(&mut self, body: &Node, states: &States) -> Limited<Outcome> {
        let escaped = mem::take(&mut self.escaped);
        let abandoned = mem::take(&mut self.abandoned);
        self.node(body, states)?;
        self.abandoned = abandoned;
        self.escaped = escaped;
        Ok(Outcome::either(states.clone()))
    }

    fn branches(&mut self, branches: &[(Option<Node>, Node)], states: &States) -> Limited<Outcome> {
        let mut outcome = Outcome::default();
        let mut untaken = states.clone();
        for (condition, body) in branches {
            let mut taken = mem::take(&mut untaken);
            if let Some(condition) = condition {
                let tested = self.next(condition, taken, &mut states.clone())?;
                taken = tested.succeeded;
                untaken = tested.failed;
            }
            outcome.add(&self.next(body, taken, &mut states.clone())?);
        }
        outcome.succeeded.add_all(&untaken);
        Ok(outcome)
    }

    fn case(
        &mut self,
        words: &[Word],
        bodies: &[Node],
        falls_through: bool,
        states: &States,
    ) -> Limited<Outcome> {
        let mut entering = States::default();
        for mut state in states.each() {
            for word in words {
                // A pattern after the one that matches is not expanded.
                let mut expanded = state.clone();
                self.expand_whole(word, &mut expanded)?;
                state.keep_shared(&expanded);
            }
            entering.add(state);
        }
        let mut after = entering.clone();
        for body in bodies {
            let start = if falls_through { &after } else { &entering };
            let outcome = self.node(body, start)?;
            after.add_all(&outcome.all());
        }
        Ok(Outcome::either(after))
    }

    /// Reads a loop or a function, which may end in the state of any `break` or `return` in it.
    /// Those may leave the constructs around it too, so their states are kept.
    fn escapable(&mut self, read: impl FnOnce(&mut Self) -> Limited<States>) -> Limited<Outcome> {
        let around = mem::take(&mut self.escaped);
        let mut after = self.nested(read)?;
        after.add_all(&self.escaped);
        self.escaped.add_all(&around);
        Ok(Outcome::either(after))
    }

    /// Reads a loop until a turn brings no new state, and at least twice, since a turn meets what
    /// the one before it did to the disk.
    fn repeat(
        &mut self,
        condition: Option<&Node>,
        body: &Node,
        variable: Option<&str>,
        states: &States,
    ) -> Limited<States> {
        let mut reached = states.clone();
        let mut is_first = true;
        loop {
            if let Some(name) = variable {
                reached.change(|state| state.set(name, None));
            }
            let before = reached.clone();
            let mut tested = match condition {
                Some(condition) => self.node(condition, &before)?,
                None => Outcome::either(before.clone()),
            };
            let turn = self.next(body, tested.succeeded.clone(), &mut before.clone())?;
            reached.add_all(&turn.all());
            reached.add_all(&self.escaped);
            if reached == before && !is_first {
                tested.failed.add_all(&tested.succeeded);
                return Ok(tested.failed);
            }
            is_first = false;
        }
    }

    fn for_loop(
        &mut self,
        name: &str,
        words: Option<&[Word]>,
        body: &Node,
        states: &States,
    ) -> Limited<States> {
        self.check_assignment(name);
        let mut after = States::default();
        let step = self.disk.next_step();
        for mut state in states.each() {
            self.disk.step = step;
            let values = match words {
                Some(words) => self.expand_all(words, &mut state)?,
                None => vec![Argument::open(
                    "$@",
                    Doubt::new("a variable").splitting(true),
                )],
            };
            let mut turn = States::from(state);
            // The shell gives meanings to `_` and to many names in capitals.
            let is_ordinary = name.contains(char::is_lowercase) || name.len() < 3 && name != "_";
            let is_known = values.iter().all(|value| value.known().is_some());
            if !is_ordinary || !is_known || !(1..=MOST_TURNS).contains(&values.len()) {
                after.add_all(&self.repeat(None, body, Some(name), &turn)?);
                continue;
            }
            for value in values {
                let value = Value::Exact(value.text.into());
                turn.change(|state| state.set(name, Some(value.clone())));
                turn = self.node(body, &turn)?.all();
                turn.add_all(&self.escaped);
            }
            after.add_all(&turn);
        }
        // A loop over a read-only variable has no turn at all.
        if self.special_variables.contains(name) {
            after.add_all(states);
        }
        after.change(|state| state.set(name, None));
        Ok(after)
    }

    /// A shell that outlives the command could call the function, so its body is judged here too.
    fn define(&mut self, name: &str, body: &Rc<Node>, states: &States) -> Limited<Outcome> {
        if name.starts_with("command_not_found_handle") {
            self.unknown("it defines what runs when a program is not found");
        }
        self.nested(|reader| reader.subshell(body, states))?;
        let bodies = self.functions.entry(name.into()).or_default();
        if !bodies.iter().any(|known| Rc::ptr_eq(known, body)) {
            bodies.push(body.clone());
        }
        let mut states = states.clone();
        states.change(|state| state.define_function(name));
        Ok(Outcome::either(states))
    }

    pub(super) fn call(&mut self, name: &str, state: &State) -> Limited<Outcome> {
        // Without its bodies, a function is seen to call itself.
        let bodies = self.functions.insert(name.into(), Vec::new());
        let bodies = bodies.unwrap_or_default();
        let start = States::from(state.clone());
        let mut after = States::default();
        if bodies.is_empty() {
            self.unknown("a function calls itself");
            after.add_all(&start);
        }
        for body in &bodies {
            let outcome = self.escapable(|reader| Ok(reader.node(body, &start)?.all()))?;
            after.add_all(&outcome.all());
        }
        self.functions
            .entry(name.into())
            .or_default()
            .extend(bodies);
        // A variable that the function set may have been its own.
        after.change(|returned| returned.keep_shared(state));
        Ok(Outcome::either(after))
    }
}
