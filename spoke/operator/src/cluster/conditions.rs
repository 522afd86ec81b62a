use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};

/// Builds a list of conditions that equals the previous one when nothing changed.
pub struct Conditions<'a> {
    previous: &'a [Condition],
    generation: Option<i64>,
    now: Timestamp,
    list: Vec<Condition>,
}

impl<'a> Conditions<'a> {
    pub fn new(previous: &'a [Condition], generation: Option<i64>, now: Timestamp) -> Self {
        Self { previous, generation, now, list: Vec::new() }
    }

    pub fn set(&mut self, kind: &str, holds: bool, reason: &str, message: &str) {
        let status = if holds { "True" } else { "False" };
        let unchanged = self.previous.iter().find(|old| old.type_ == kind && old.status == status);
        self.list.push(Condition {
            type_: kind.to_owned(),
            status: status.to_owned(),
            reason: reason.to_owned(),
            message: message.to_owned(),
            observed_generation: self.generation,
            last_transition_time: unchanged.map_or(Time(self.now), |old| old.last_transition_time.clone()),
        });
    }

    /// For kstatus's `Reconciling` and `Stalled`, which are there only while they hold.
    pub fn set_if(&mut self, kind: &str, holds: bool, reason: &str, message: &str) {
        if holds {
            self.set(kind, true, reason, message);
        }
    }

    pub fn holds(&self, kind: &str) -> bool {
        self.list.iter().any(|condition| condition.type_ == kind && condition.status == "True")
    }

    pub fn finish(self) -> Vec<Condition> {
        self.list
    }
}
