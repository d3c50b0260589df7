#![allow(clippy::unwrap_used, clippy::disallowed_methods)]
use edge_model::*;
fn main() {
    for f in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&f).unwrap();
        let ext = Default::default();
        let t = std::time::Instant::now();
        let d = edge_openapi::Document { text: &text, url: None };
        let e = edge_openapi::external_documents(d);
        let mut r = edge_openapi::Reader::new(d, &ext, &Default::default()).unwrap();
        let (mut tools, mut defs) = (vec![], serde_json::Map::new());
        while let Some(i) = r.next_item() {
            match i {
                SourceItem::Tool(t) => tools.push(t),
                SourceItem::Definition { name, schema } => drop(defs.insert(name, schema)),
            }
        }
        let s = r.summary();
        println!("{f} {} tools {} defs {} ext {:?}", tools.len(), defs.len(), e.len(), t.elapsed());
        std::fs::write(
            format!("/tmp/oa/out/{}", f.rsplit('/').next().unwrap()),
            serde_json::to_vec(&serde_json::json!({"tools": tools, "defs": defs, "summary": s}))
                .unwrap(),
        )
        .unwrap();
    }
}
