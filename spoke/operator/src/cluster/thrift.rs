//! Makes cached runs smaller. There are five for each layer, and they are most of a large spoke's memory.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use comal_crds::{RunInputs, TerraformRun};

use crate::run::RunExt;

#[derive(Default)]
pub struct Thrift {
    /// Of each layer's last run, by the layer's UID.
    inputs: HashMap<String, Weak<RunInputs>>,
}

impl Thrift {
    pub fn shrink(&mut self, run: &mut TerraformRun) {
        if run.is_speculative() {
            return;
        }
        // Only work on a run looks at these, and that reads it afresh.
        (run.metadata.labels, run.metadata.owner_references) = (None, None);
        // Before the map would grow.
        if self.inputs.len() == self.inputs.capacity() {
            self.inputs.retain(|_, inputs| inputs.strong_count() > 0);
        }
        let last = self.inputs.entry(run.spec.layer_uid.clone()).or_default();
        match last.upgrade().filter(|last| *last == run.spec.inputs) {
            Some(same) => run.spec.inputs = same,
            None => *last = Arc::downgrade(&run.spec.inputs),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::new_run;

    #[test]
    fn runs_share_equal_inputs_and_layers_that_are_gone_are_forgotten() {
        let (mut thrift, mut runs) = (Thrift::default(), [1, 2, 3].map(|number| new_run(number, "r1")));
        Arc::make_mut(&mut runs[2].spec.inputs).path = "other".into();
        let specs = runs.clone().map(|run| run.spec);
        runs.iter_mut().for_each(|run| thrift.shrink(run));
        assert!(Arc::ptr_eq(&runs[0].spec.inputs, &runs[1].spec.inputs));
        assert_eq!(runs.map(|run| run.spec), specs);

        for layer in 0..1000 {
            let mut run = new_run(1, "r1");
            run.spec.layer_uid = layer.to_string();
            thrift.shrink(&mut run);
        }
        assert!(thrift.inputs.len() < 10);
    }
}
