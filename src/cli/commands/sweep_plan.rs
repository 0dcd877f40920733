//! The runs that a sweep makes: one for each size and series, with the placeholders filled in.

use indexmap::IndexSet;

use crate::cli::Usage;
use crate::cli::run_options::meta_pair;
use crate::platform::replace_in;
use crate::record::Invocation;

/// `KEY=A,B,C`, or a bare `KEY`.
#[derive(Clone, Debug)]
pub struct Variable {
    pub key: String,
    pub values: Vec<String>,
}

impl std::str::FromStr for Variable {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if !text.contains('=') {
            return Ok(Self {
                key: text.to_owned(),
                values: Vec::new(),
            });
        }
        let (key, values) = meta_pair(text)?;
        let values: IndexSet<&str> = values.split(',').map(str::trim).collect();
        Ok(Self {
            key,
            values: values.into_iter().map(str::to_owned).collect(),
        })
    }
}

/// `None` unless it has a place on a log axis.
pub fn size(text: &str) -> Option<f64> {
    text.replace('_', "")
        .parse()
        .ok()
        .filter(|size: &f64| (1e-100..1e100).contains(size))
}

pub struct Step {
    /// `n=250, algorithm=quick`
    pub label: String,
    pub invocation: Invocation,
}

pub fn plan(
    param: &Variable,
    series: Option<&Variable>,
    template: &Invocation,
) -> Result<Vec<Step>, Usage> {
    if let Some(value) = param.values.iter().find(|value| size(value).is_none()) {
        return Err(Usage(format!(
            "`{value}` in `--param` is not a number above zero; give sizes, and use `--series` for variants"
        )));
    }
    if param
        .values
        .iter()
        .filter_map(|value| size(value))
        .map(f64::to_bits)
        .collect::<IndexSet<_>>()
        .len()
        < 2
    {
        return Err(Usage(format!(
            "a sweep needs at least two different sizes, as in `--param {}=250,500,1000`",
            param.key
        )));
    }
    if let Some(series) =
        series.filter(|series| series.values.is_empty() || series.key == param.key)
    {
        return Err(Usage(format!(
            "`--series {}` needs values and a key of its own, as in `--series algorithm=quick,merge`",
            series.key
        )));
    }
    for Variable { key, .. } in [param].into_iter().chain(series) {
        let placeholder = format!("{{{key}}}");
        let in_arguments = template
            .arguments
            .iter()
            .any(|argument| argument.to_string_lossy().contains(&placeholder));
        if !in_arguments
            && !template
                .environment
                .iter()
                .any(|(_, value)| value.contains(&placeholder))
        {
            return Err(Usage(format!(
                "`{placeholder}` is never used, so the runs would not differ; put it in an argument after `--`, or in an `--env` value"
            )));
        }
    }

    let variants: Vec<Option<(&String, &String)>> = series.map_or(vec![None], |series| {
        series
            .values
            .iter()
            .map(|value| Some((&series.key, value)))
            .collect()
    });
    let step = |bindings: Vec<(&String, &String)>| {
        let mut invocation = template.clone();
        for &(key, value) in &bindings {
            let placeholder = format!("{{{key}}}");
            invocation
                .arguments
                .iter_mut()
                .for_each(|argument| *argument = replace_in(argument, &placeholder, value));
            invocation
                .environment
                .iter_mut()
                .for_each(|(_, text)| *text = text.replace(&placeholder, value));
            invocation.meta.insert(key.clone(), value.clone());
        }
        Step {
            label: bindings
                .iter()
                .map(|(key, value)| format!("{key}={value}"))
                .collect::<Vec<_>>()
                .join(", "),
            invocation,
        }
    };
    let bindings = variants.iter().flat_map(|&variant| {
        param
            .values
            .iter()
            .map(move |value| [(&param.key, value)].into_iter().chain(variant).collect())
    });
    Ok(bindings.map(step).collect())
}
