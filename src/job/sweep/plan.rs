//! The runs that a sweep makes: one for each size and variant, with the placeholders filled in.

use std::collections::HashSet;

use crate::platform::replace_in;
use crate::query::sweep::runs::{Variable, parse_size};
use crate::record::Invocation;

/// One run of a sweep.
pub struct Step {
    /// The values of this run, such as `n=250, algorithm=quick`.
    pub label: String,
    pub invocation: Invocation,
}

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error(
        "`{0}` in `--param` is not a number above zero; give sizes, and use `--series` for variants"
    )]
    NotASize(String),
    #[error("a sweep needs at least two different sizes, as in `--param {0}=250,500,1000`")]
    OneSize(String),
    #[error(
        "`--series {0}` needs values and a key of its own, as in `--series algorithm=quick,merge`"
    )]
    BadSeries(String),
    #[error(
        "`{0}` is never used, so the runs would not differ; put it in an argument after `--`, \
         or in an `--env` value"
    )]
    Unused(String),
}

/// Lists the runs: every size of the first variant, then every size of the next.
pub fn plan(
    sizes: &Variable,
    series: Option<&Variable>,
    template: &Invocation,
) -> Result<Vec<Step>, PlanError> {
    check_sizes(sizes)?;
    if let Some(series) = series
        && (series.values.is_empty() || series.key == sizes.key)
    {
        return Err(PlanError::BadSeries(series.key.clone()));
    }
    check_is_used(&sizes.key, template)?;

    let mut variants = vec![None];
    if let Some(series) = series {
        check_is_used(&series.key, template)?;
        variants = series
            .values
            .iter()
            .map(|value| Some((&series.key, value)))
            .collect();
    }

    let mut steps = Vec::new();
    for variant in variants {
        for size in &sizes.values {
            let values = Vec::from_iter([(&sizes.key, size)].into_iter().chain(variant));
            steps.push(fill_in(template, &values));
        }
    }
    Ok(steps)
}

fn check_sizes(sizes: &Variable) -> Result<(), PlanError> {
    let mut distinct = HashSet::new();
    for value in &sizes.values {
        let size = parse_size(value).ok_or_else(|| PlanError::NotASize(value.clone()))?;
        distinct.insert(size.to_bits());
    }
    if distinct.len() < 2 {
        return Err(PlanError::OneSize(sizes.key.clone()));
    }
    Ok(())
}

fn check_is_used(key: &str, template: &Invocation) -> Result<(), PlanError> {
    let placeholder = placeholder(key);
    let arguments = template.arguments.iter().map(|text| text.to_string_lossy());
    let values = template.environment.iter().map(|(_, value)| value.into());
    if arguments
        .chain(values)
        .any(|text| text.contains(&placeholder))
    {
        return Ok(());
    }
    Err(PlanError::Unused(placeholder))
}

fn placeholder(key: &str) -> String {
    format!("{{{key}}}")
}

fn fill_in(template: &Invocation, values: &[(&String, &String)]) -> Step {
    let mut invocation = template.clone();
    let mut labels = Vec::new();
    for &(key, value) in values {
        let placeholder = placeholder(key);
        for argument in &mut invocation.arguments {
            *argument = replace_in(argument, &placeholder, value);
        }
        for (_, text) in &mut invocation.environment {
            *text = text.replace(&placeholder, value);
        }
        invocation.meta.insert(key.clone(), value.clone());
        labels.push(format!("{key}={value}"));
    }
    Step {
        label: labels.join(", "),
        invocation,
    }
}
