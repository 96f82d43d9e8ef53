//! Sealift's module model, hints and sea-of-nodes graph.
