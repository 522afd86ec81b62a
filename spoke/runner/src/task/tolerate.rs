//! Finds who made a plan's outside changes, and plans again without those that the layer tolerates.

use anyhow::Context;
use comal_wire::runner::{self, Failure};

use super::plan::{Planned, Wishes};
use super::{Site, Task};
use crate::engine::Arguments;
use crate::failure::{Failed, Result};
use crate::kubernetes::{mirrors_fields, object_of};
use crate::plan::Plan;
use crate::tolerance::{self, Idle, Overrides, Rule, Schemas};

impl Task {
    /// A destroy or a refresh reverts nothing.
    pub(super) fn rules(&self) -> Vec<Rule> {
        let reverts = !self.has_plan_flag("-destroy") && !self.has_plan_flag("-refresh-only");
        self.assignment.ignore_rules.iter().filter(|_| reverts).map(Rule::new).collect()
    }

    /// Returns the plan that is now in the workspace.
    pub(super) async fn tolerate(&mut self, site: &Site, arguments: &Arguments, mut first: Planned) -> Result<Planned> {
        let (rules, mut idle) = (self.rules(), Idle::default());
        self.get_past_failure(site, arguments, &mut first, &rules).await?;
        let is_whole = !self.assignment.plan_flags.iter().any(|flag| flag.starts_with("-target"));
        rules.iter().for_each(|rule| idle.check(rule, &first.plan, is_whole));
        self.find_managers(&mut first.plan, &rules, &mut idle).await?;
        let mut planned = match self.plan_with_overrides(site, arguments, &first.plan, &rules, &mut idle).await? {
            Some(mut second) => {
                second.plan.outside.managers = std::mem::take(&mut first.plan.outside.managers);
                second
            }
            None => first,
        };
        if planned.plan.errored {
            let moved = || Failed::new(Failure::Plan, "what is tolerated changed during the plan; see the log");
            return Err(planned.failure.unwrap_or_else(moved));
        }
        for it in &planned.plan.outside.tolerated {
            self.log.write(&format!("Tolerated: {} of {} ({})", it.path, it.address, it.rule));
        }
        tolerance::excuse_recorded(&mut planned.plan, &rules);
        for idle in &idle.0 {
            self.log.write(&format!("Warning: the rule for {}: {}", idle.rule, idle.message));
        }
        planned.plan.outside.idle_rules = idle.0;
        Ok(planned)
    }

    /// Tolerated drift may itself fail a plan, as when it forces a replacement against `prevent_destroy`. Such a plan
    /// lacks what depends on that resource, so it is completed from plans that get further.
    async fn get_past_failure(
        &mut self,
        site: &Site,
        arguments: &Arguments,
        first: &mut Planned,
        rules: &[Rule],
    ) -> Result<()> {
        while let Some(failed) = first.failure.take() {
            if rules.is_empty() || self.stop.reason().is_some() {
                return Err(failed);
            }
            let idle = &mut Idle::default();
            self.find_managers(&mut first.plan, rules, idle).await?;
            let further = self.plan_with_overrides(site, arguments, &first.plan, rules, idle).await?.ok_or(failed)?;
            match (first.plan.complete_with(further.plan), further.failure) {
                (false, Some(failed)) => return Err(failed),
                (_, failure) => first.failure = failure,
            }
        }
        Ok(())
    }

    /// `None` if there is nothing to leave out.
    async fn plan_with_overrides(
        &mut self,
        site: &Site,
        arguments: &Arguments,
        first: &Plan,
        rules: &[Rule],
        idle: &mut Idle,
    ) -> Result<Option<Planned>> {
        let covered = tolerance::covered(first, rules);
        if covered.is_empty() {
            return Ok(None);
        }
        let schemas = Schemas::parse(&site.engine.schemas().await?, covered.iter().map(|it| it.resource))
            .context("cannot read the providers' schemas")?;
        let mut holds = tolerance::holds(&covered, &schemas, idle, &self.log.masker);
        let (engine, checkout) = (&site.engine, site.workspace.checkout());
        let overrides = Overrides::write(&mut holds, (&engine.module, &checkout, engine.kind), idle, &self.log.masker)?;
        if holds.is_empty() {
            return Ok(None);
        }
        self.log.write("\nPlanning again, without the drift that is tolerated");
        let mut second = self.make_plan(site, arguments, Wishes { locks: false, shows: true }).await?.0;
        let (plans, block) = ((first, &second.plan), |resource| overrides.block(resource));
        second.plan.outside.tolerated = tolerance::review(plans, &holds, block, &schemas, idle, &self.log.masker);
        for name in tolerance::drop_following_outputs(first, &mut second.plan, &holds) {
            self.log.write(&format!("The output {name} follows a tolerated value, which is not counted as a change."));
        }
        second.hash_changes(site);
        Ok(Some(second))
    }

    /// A rule that needs the managers fails without them. A summary only lacks their names.
    async fn find_managers(&mut self, plan: &mut Plan, rules: &[Rule], idle: &mut Idle) -> Result<()> {
        let (drifted, is_reported) = (plan.drifted(), self.assignment.task() == runner::Task::Plan);
        let (mut asked, mut objects) = (Vec::new(), Vec::new());
        for resource in plan.edited().filter(|resource| mirrors_fields(&resource.resource_type)) {
            let (needing, others): (Vec<_>, Vec<_>) =
                rules.iter().filter(|rule| rule.is_for(resource)).partition(|rule| rule.has_manager());
            let is_named = is_reported && (drifted.contains(resource.address.as_str()) || !others.is_empty());
            let object = object_of(&resource.resource_type, &resource.change.before);
            if let Some(object) = object.filter(|_| is_named || !needing.is_empty()) {
                asked.push((resource, needing));
                objects.push(object);
            }
        }
        let is_needed = asked.iter().any(|(_, needing)| !needing.is_empty());
        let descriptions = match self.stop.guard(self.spoke.describe_objects(&objects, is_needed)).await {
            Ok(descriptions) => descriptions,
            Err(failed) if self.stop.reason().is_some() => return Err(failed),
            Err(failed) if is_needed => return Err(failed.after("a rule tolerates a field manager, but the runner")),
            Err(failed) => {
                self.log.write(&format!("Warning: {}", failed.message));
                return Ok(());
            }
        };
        let mut found = Vec::new();
        for ((resource, needing), description) in asked.into_iter().zip(descriptions) {
            let problem = match serde_json::from_slice(&description.managed_fields_json) {
                _ if !description.problem.is_empty() => description.problem.as_str(),
                Ok(managers) => {
                    found.push((resource.address.clone(), managers));
                    continue;
                }
                Err(_) => "the object has no managedFields that can be read",
            };
            needing.iter().for_each(|rule| idle.unjudged(rule, resource, problem, &self.log.masker));
        }
        plan.outside.managers.extend(found);
        Ok(())
    }
}
