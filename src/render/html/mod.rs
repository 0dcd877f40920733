//! The one-file HTML report: a page, its style and its scripts, with the data as JSON inside.

mod suite;

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter};

use super::printable;
use crate::layout::Document;
use crate::layout::page::PageData;

const TEMPLATE: &str = include_str!("page.html");
const STYLES: [&str; 3] = [
    include_str!("page.css"),
    include_str!("table.css"),
    include_str!("flame.css"),
];
/// Plain scripts that share one scope, because `file://` pages cannot import modules.
const SCRIPTS: [&str; 21] = [
    include_str!("data.js"),
    include_str!("notation.js"),
    include_str!("route.js"),
    include_str!("visits.js"),
    include_str!("elements.js"),
    include_str!("table.js"),
    include_str!("sortable_table.js"),
    include_str!("search.js"),
    include_str!("suite.js"),
    include_str!("advice.js"),
    include_str!("overview.js"),
    include_str!("function_list.js"),
    include_str!("explanation.js"),
    include_str!("listing.js"),
    include_str!("function_page.js"),
    include_str!("source.js"),
    include_str!("differences.js"),
    include_str!("frames.js"),
    include_str!("frame_label.js"),
    include_str!("flame.js"),
    include_str!("app.js"),
];

/// JSON that survives both an HTML parser and JavaScript's floating-point numbers.
struct ScriptSafe;

impl Formatter for ScriptSafe {
    fn write_i64<W: ?Sized + Write>(&mut self, writer: &mut W, value: i64) -> io::Result<()> {
        // JavaScript rounds larger numbers, so they are written as strings.
        if value.unsigned_abs() < 1 << 53 {
            CompactFormatter.write_i64(writer, value)
        } else {
            write!(writer, "\"{value}\"")
        }
    }

    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        // A name that holds `</script>` would end the element that the data is in.
        writer.write_all(printable::json(fragment.replace('<', "\\u003c")).as_bytes())
    }
}

/// The data of one benchmark's views. The page parses it only when they are opened.
pub struct BenchmarkPage {
    label: String,
    json: String,
}

impl BenchmarkPage {
    pub fn new(label: &str, page: &PageData) -> io::Result<Self> {
        Ok(Self {
            label: label.to_owned(),
            json: to_json(page)?,
        })
    }
}

pub fn render(page: &PageData) -> io::Result<String> {
    Ok(fill_template(&data_element("data", &to_json(page)?)))
}

/// `pages` has one for each benchmark, which is `None` if that failed.
pub fn render_suite(report: &Document, pages: &[Option<BenchmarkPage>]) -> io::Result<String> {
    let labels = Vec::from_iter(pages.iter().map(|page| Some(page.as_ref()?.label.as_str())));
    let mut elements = data_element("suite", &to_json(&suite::data(report, labels))?);
    for (index, page) in pages.iter().enumerate() {
        if let Some(page) = page {
            elements += &data_element(&format!("benchmark-{index}"), &page.json);
        }
    }
    Ok(fill_template(&elements))
}

fn to_json(data: &impl Serialize) -> io::Result<String> {
    let mut json = Vec::new();
    data.serialize(&mut serde_json::Serializer::with_formatter(
        &mut json, ScriptSafe,
    ))?;
    String::from_utf8(json).map_err(io::Error::other)
}

fn data_element(id: &str, json: &str) -> String {
    format!(r#"<script type="application/json" id="{id}">{json}</script>"#)
}

fn fill_template(data: &str) -> String {
    // The data goes in last, so that nothing in it is taken for a placeholder.
    TEMPLATE
        .replacen("/* style */", &STYLES.concat(), 1)
        .replacen("/* scripts */", &SCRIPTS.concat(), 1)
        .replacen("<!-- data -->", data, 1)
}
