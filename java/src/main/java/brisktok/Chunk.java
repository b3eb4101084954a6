package brisktok;

/** A part of a document, its place there, and its number of tokens when it is encoded alone. */
public record Chunk(String text, Span span, int count) {}
