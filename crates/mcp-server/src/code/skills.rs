//! The `skills` tool.

use edge_mcp_wire::Object;
use edge_skills::{APP, SKILLS};
use serde_json::{Value, json};

use super::arguments::{Arguments, Invalid};
use crate::content::Block;
use crate::present::tool_result;

pub fn call(arguments: &Arguments) -> Result<Object, Invalid> {
    if let Some(app) = arguments.text("app")?.filter(|app| app != APP) {
        return Err(Invalid(format!("The app \"{app:.100}\" has no skills.\n{}", index())));
    }
    let Some(name) = arguments.text("name")? else {
        let skills = SKILLS.iter().map(|skill| {
            json!({"app": APP, "name": skill.name, "title": skill.title, "description": skill.summary})
        });
        let structured = json!({"skills": skills.collect::<Vec<Value>>()});
        return Ok(tool_result(&[Block::text(index())], &structured, false));
    };
    let skill = edge_skills::find(name.trim())
        .ok_or_else(|| Invalid(format!("There is no skill \"{name:.100}\".\n{}", index())))?;
    let structured =
        json!({"app": APP, "name": skill.name, "title": skill.title, "text": skill.text});
    Ok(tool_result(&[Block::text(skill.text)], &structured, false))
}

fn index() -> String {
    let lines = SKILLS.iter().map(|skill| format!("\n- {}: {}", skill.name, skill.summary));
    format!("Read one with skills({{name}}):{}", lines.collect::<String>())
}
