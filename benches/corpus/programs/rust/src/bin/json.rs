//! Parses, queries and prints JSON documents with serde_json.

use programs::Workload;
use serde_json::{Value, json};

fn order(work: &mut Workload) -> Value {
    let items: Vec<Value> = (0..=work.below(6))
        .map(|_| {
            json!({
                "name": work.words(4),
                "price": f64::from(work.below(100_000)) / 100.0,
                "quantity": 1 + work.below(9),
            })
        })
        .collect();
    let note = (work.below(3) == 0).then(|| format!("\"{}\"\n– {}", work.words(30), work.words(2)));
    json!({
        "id": work.below(u32::MAX),
        "customer": { "name": work.words(3), "address": work.words(8) },
        "paid": work.below(5) > 0,
        "note": note,
        "items": items,
    })
}

fn total(order: &Value) -> Option<f64> {
    let cost = |item: &Value| Some(item["price"].as_f64()? * item["quantity"].as_f64()?);
    order["items"].as_array()?.iter().map(cost).sum()
}

fn main() -> serde_json::Result<()> {
    let mut work = Workload::start();
    for _ in 0..work.rounds {
        let text = (0..2000).map(|_| order(&mut work)).collect::<Value>().to_string();
        for _ in 0..22 {
            let mut orders: Vec<Value> = serde_json::from_str(&text)?;
            for order in &mut orders {
                order["total"] = total(order).into();
            }
            work.mix_text(&serde_json::to_string_pretty(&orders)?);
        }
    }
    work.finish();
    Ok(())
}
