//! The constraints that the code itself declares. One that cannot be read is for the engine to report.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use comal_versions::{Constraint, Program};
use serde_json::Value;

use crate::module::literal;
use crate::text;

const TERRAGRUNT_FILES: [&str; 4] = ["terragrunt.hcl", "terragrunt.hcl.json", "root.hcl", "root.hcl.json"];

pub fn terragrunt_attribute(program: Program) -> &'static str {
    if program == Program::Terragrunt { "terragrunt_version_constraint" } else { "terraform_version_constraint" }
}

/// From the first Terragrunt file that has one, since a unit overrides what it includes.
pub fn in_terragrunt(program: Program, folders: &[&Path]) -> Option<(PathBuf, Constraint)> {
    let mut paths = folders.iter().flat_map(|folder| TERRAGRUNT_FILES.map(|name| folder.join(name)));
    paths.find_map(|path| constraints(&path, None, terragrunt_attribute(program)).pop().map(|found| (path, found)))
}

/// Every `required_version` of the root module must hold, unless an override file replaces them.
pub fn required_version(program: Program, folder: &Path) -> Option<Constraint> {
    let entries = folder.read_dir().ok().filter(|_| program != Program::Terragrunt)?;
    let names: BTreeSet<_> = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let (mut all, mut overriding) = (None, None);
    for name in names.iter().filter(|name| !name.starts_with('.')) {
        let (native, json) = name.strip_suffix(".json").map_or((name.as_str(), ""), |native| (native, ".json"));
        let is_tofu = program == Program::OpenTofu;
        let stem = match native.rsplit_once('.') {
            Some((stem, "tofu")) if is_tofu => stem,
            Some((stem, "tf")) if !(is_tofu && names.contains(&format!("{stem}.tofu{json}"))) => stem,
            _ => continue,
        };
        let found = constraints(&folder.join(name), Some("terraform"), "required_version");
        if stem == "override" || stem.ends_with("_override") {
            overriding = found.into_iter().reduce(Constraint::and).or(overriding);
        } else {
            all = all.into_iter().chain(found).reduce(Constraint::and);
        }
    }
    overriding.or(all)
}

/// The attribute's values at the top of the file, or in its blocks of one type.
fn constraints(path: &Path, block: Option<&str>, attribute: &str) -> Vec<Constraint> {
    let Some(text) = text::read(path).filter(|text| text.contains(attribute)) else { return Vec::new() };
    let values: Vec<Value> = if path.extension().is_some_and(|extension| extension == "json") {
        let file: Value = serde_json::from_str(&text).unwrap_or_default();
        let bodies = block.map_or(&file, |block| &file[block]);
        let bodies = bodies.as_array().map_or(std::slice::from_ref(bodies), Vec::as_slice);
        bodies.iter().map(|body| body[attribute].clone()).collect()
    } else {
        let file = hcl::parse(&text).unwrap_or_default();
        let blocks = file.blocks().filter(|found| Some(found.identifier()) == block).map(hcl::Block::body);
        let attributes = blocks.chain(block.is_none().then_some(&file)).flat_map(hcl::Body::attributes);
        attributes.filter(|found| found.key() == attribute).map(|found| literal(found.expr())).collect()
    };
    values.iter().filter_map(|value| value.as_str()?.parse().ok()).collect()
}
