//! One fact's values in one call, in every way that a server may read its arguments.

use std::collections::BTreeSet;

use zkmcp_circuits::MAX_CHECKS;

use crate::{
    call::Invalid,
    fact::Fact,
    json::Json,
    packed::{self, Packed, UNREADABLE},
    shown::Shown,
    value::Value,
    version::Version,
};

#[derive(Default)]
pub(crate) struct Values {
    /// `None` is the absence of an optional fact.
    pub(crate) distinct: BTreeSet<Option<Value>>,
    /// In the call as it was sent.
    occurrences: i64,
    /// What unpacking some of its strings, and not others, can add to that.
    shifts: BTreeSet<i64>,
    /// Of every occurrence of a number.
    pub(crate) sum: i64,
    /// A `path` fact's absolute paths, with their letters as they were sent.
    pub(crate) paths: BTreeSet<String>,
    /// The keys of an argument that has more than one reading.
    pub(crate) ambiguous: Option<Vec<String>>,
}

/// A place where a pointer ends.
#[derive(Clone, Copy)]
struct End<'a> {
    keys: &'a [String],
    /// `None` if the key is left out.
    json: Option<&'a Json>,
    /// The pointer came here through an element of an array, so no value here is an absence.
    in_element: bool,
}

impl<'a> End<'a> {
    fn all(keys: &'a [String], arguments: &'a Json) -> Result<Vec<Self>, String> {
        let start = Self {
            keys,
            json: Some(arguments),
            in_element: false,
        };
        let mut ends = Vec::new();
        follow(start, keys, &mut ends)?;
        Ok(ends)
    }
}

impl Values {
    /// Of a fact that is the name that was called.
    pub(crate) fn of_name(fact: &Fact, name: &str) -> Result<Self, String> {
        let mut values = Self::default();
        values.add(fact, &Json::String(name.into()))?;
        Ok(values)
    }

    pub(crate) fn gather(fact: &Fact, arguments: &Json, version: Version) -> Result<Self, Invalid> {
        let mut values = Self::default();
        for keys in &fact.pointers {
            let invalid = |cause| Invalid::argument(keys, cause);
            for end in End::all(keys, arguments).map_err(invalid)? {
                match version {
                    Version::First => values.read_as_sent(fact, end).map_err(invalid)?,
                    Version::Second => values.read_every_way(fact, end).map_err(invalid)?,
                }
            }
        }
        if let Some(keys) = values.ambiguous.clone()
            && values.totals().contains(&0)
        {
            values
                .also_absent(fact)
                .map_err(|cause| Invalid::argument(&keys, once_unpacked(cause)))?;
        }
        if let Some(keys) = fact.pointers.first()
            && values.occurrences == 0
        {
            values
                .add_absence(fact)
                .map_err(|cause| Invalid::argument(keys, cause))?;
        }
        Ok(values)
    }

    /// The values of a `count` of these.
    pub(crate) fn counted(&self) -> Self {
        let totals = self.totals();
        Self {
            distinct: totals
                .iter()
                .map(|total| Some(Value::Long(*total)))
                .collect(),
            sum: totals.last().copied().unwrap_or_default(),
            ambiguous: self.ambiguous.clone(),
            ..Self::default()
        }
    }

    /// How many occurrences there are, in each reading.
    fn totals(&self) -> BTreeSet<i64> {
        self.shifts
            .iter()
            .chain(&[0])
            .map(|shift| self.occurrences + shift)
            .collect()
    }

    fn read_as_sent(&mut self, fact: &Fact, end: End) -> Result<(), String> {
        let items = end.json.map(Json::items).unwrap_or_default();
        if items.is_empty() && end.in_element {
            return self.add_absence(fact);
        }
        items.into_iter().try_for_each(|item| self.add(fact, item))
    }

    fn read_every_way(&mut self, fact: &Fact, end: End) -> Result<(), String> {
        let Some(json) = end.json else {
            return self.read_as_sent(fact, end);
        };
        match fact.spec.list {
            Some(true) => self.read_list(fact, end, json)?,
            Some(false) => self.read_single(fact, end, json)?,
            None => self.read_either(fact, end, json)?,
        }
        for value in fact.misreadings(json)? {
            self.ambiguous = Some(end.keys.to_vec());
            self.distinct.insert(Some(value));
        }
        Ok(())
    }

    /// The server takes a list, so it cannot take a string of JSON for a text.
    fn read_list(&mut self, fact: &Fact, end: End, json: &Json) -> Result<(), String> {
        // The getters of mcp-go answer a value of the wrong shape with the default.
        if matches!(json, Json::String(_)) && fact.default.is_some() {
            self.also_absent(fact)?;
        }
        match Packed::of(json) {
            Packed::No => self.read_as_sent(fact, end),
            Packed::Holds(list) => self.read_as_sent(
                fact,
                End {
                    json: Some(&list),
                    ..end
                },
            ),
            Packed::Unreadable => Err(UNREADABLE.into()),
        }
    }

    /// The server takes one value, so it can only fail on a string that holds a list or an object.
    fn read_single(&mut self, fact: &Fact, end: End, json: &Json) -> Result<(), String> {
        if matches!(json, Json::Array(_)) {
            return Err("expected one value, got an array".into());
        }
        self.read_as_sent(fact, end)?;
        if packed::is_null(json) && fact.may_be_absent() {
            self.also_unpacked(fact, end, &Json::Null)?;
        }
        Ok(())
    }

    fn read_either(&mut self, fact: &Fact, end: End, json: &Json) -> Result<(), String> {
        if let Err(cause) = self.read_as_sent(fact, end) {
            return Err(match Packed::of(json) {
                Packed::No => cause,
                _ => format!("{cause}; it is a string of JSON, so send what it holds instead"),
            });
        }
        // A getter of mcp-go that wants one value answers a list with the default.
        let wants_one =
            fact.default.is_some() || (fact.spec.kind.list_is_absence && fact.is_optional());
        if matches!(json, Json::Array(_)) && wants_one {
            self.ambiguous = Some(end.keys.to_vec());
            self.also_absent(fact)?;
        }
        for item in json.items() {
            match Packed::of(item) {
                Packed::No => {}
                Packed::Holds(inner) => self
                    .also_unpacked(fact, end, &inner)
                    .map_err(once_unpacked)?,
                Packed::Unreadable => return Err(UNREADABLE.into()),
            }
        }
        Ok(())
    }

    /// Adds the reading in which one string, which has been counted once, is `unpacked`.
    fn also_unpacked(&mut self, fact: &Fact, end: End, unpacked: &Json) -> Result<(), String> {
        self.ambiguous.get_or_insert_with(|| end.keys.to_vec());
        let items = unpacked.items();
        if items.is_empty() && end.in_element {
            self.also_absent(fact)?;
        }
        let mut occurrences = 0;
        for item in items {
            if fact.spec.kind.searches_documents {
                self.also_each_text(fact, item)?;
                occurrences += 1;
            } else if matches!(Packed::of(item), Packed::No) {
                occurrences += self.insert(fact, item)?.len() as i64;
            } else {
                return Err("it holds another string of JSON".into());
            }
        }
        if occurrences != 1 {
            let shifted: Vec<_> = self
                .shifts
                .iter()
                .chain(&[0])
                .map(|old| old + occurrences - 1)
                .collect();
            self.shifts.extend(shifted);
        }
        if self.shifts.len() > MAX_CHECKS {
            return Err(format!("it can be counted in more than {MAX_CHECKS} ways"));
        }
        Ok(())
    }

    /// A pattern can be held against all that a document says, so a file of JSON is not refused for its shape.
    fn also_each_text(&mut self, fact: &Fact, document: &Json) -> Result<(), String> {
        let mut pending = vec![document];
        while let Some(json) = pending.pop() {
            match json {
                Json::Array(items) => pending.extend(items),
                Json::Object(members) => {
                    for (key, value) in members {
                        self.insert(fact, &Json::String(key.clone()))?;
                        pending.push(value);
                    }
                }
                Json::String(_) => _ = self.insert(fact, json)?,
                scalar => _ = self.insert(fact, &Json::String(scalar.canonical()))?,
            }
        }
        Ok(())
    }

    /// Adds a reading in which the fact is absent.
    fn also_absent(&mut self, fact: &Fact) -> Result<(), String> {
        match &fact.default {
            Some(default) => _ = self.insert(fact, default)?,
            None if fact.spec.kind.searches_documents && !fact.is_optional() => {
                self.distinct.insert(Some(Value::Bool(false)));
            }
            None => self.add_absence(fact)?,
        }
        Ok(())
    }

    fn add_absence(&mut self, fact: &Fact) -> Result<(), String> {
        match &fact.default {
            Some(default) => self.add(fact, default)?,
            None if fact.is_optional() => _ = self.distinct.insert(None),
            None if fact.spec.kind.is_count => {}
            None => return Err("it is required, and has no value".into()),
        }
        Ok(())
    }

    /// Inserts, and counts.
    fn add(&mut self, fact: &Fact, json: &Json) -> Result<(), String> {
        let values = self.insert(fact, json)?;
        let things = if fact.spec.kind.is_a_list {
            values.len()
        } else {
            values.len().min(1)
        };
        self.occurrences += things as i64;
        if let [Value::Long(number) | Value::Decimal(number)] = values.as_slice() {
            self.sum = self.sum.saturating_add(*number);
        }
        Ok(())
    }

    fn insert(&mut self, fact: &Fact, json: &Json) -> Result<Vec<Value>, String> {
        let values = fact.values(json)?;
        self.distinct.extend(values.iter().cloned().map(Some));
        if let Some(absolute_path) = fact.spec.kind.absolute_path
            && let Json::String(sent) = json
        {
            self.paths.insert(absolute_path(&fact.normalization, sent)?);
        }
        if self.distinct.len().max(self.paths.len()) > MAX_CHECKS {
            return Err(format!(
                "it has more than {MAX_CHECKS} different values; split the call"
            ));
        }
        Ok(values)
    }
}

fn once_unpacked(cause: String) -> String {
    format!("it is a string of JSON, which some servers unpack, and read so: {cause}")
}

/// What is at each place that a pointer reaches, or `None` where its key is left out.
pub(crate) fn ends_of<'a>(
    keys: &'a [String],
    arguments: &'a Json,
) -> Result<Vec<Option<&'a Json>>, String> {
    let ends = End::all(keys, arguments)?;
    Ok(ends.into_iter().map(|end| end.json).collect())
}

/// Collects the places that the `rest` of a pointer reaches from `at`.
fn follow<'a>(at: End<'a>, rest: &[String], ends: &mut Vec<End<'a>>) -> Result<(), String> {
    let Some((key, after)) = rest.split_first() else {
        ends.push(at);
        return Ok(());
    };
    match at.json {
        Some(Json::Array(items)) if !items.is_empty() => {
            for item in items {
                follow(
                    End {
                        json: Some(item),
                        in_element: true,
                        ..at
                    },
                    rest,
                    ends,
                )?;
            }
        }
        None | Some(Json::Null | Json::Array(_)) => ends.push(End { json: None, ..at }),
        Some(object @ Json::Object(_)) => follow(
            End {
                json: object.get(key),
                ..at
            },
            after,
            ends,
        )?,
        Some(other) => {
            return Err(format!(
                "expected an object with `{}`, got {}",
                Shown(key),
                other.kind()
            ));
        }
    }
    Ok(())
}
