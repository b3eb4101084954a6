package brisktok;

/** A part of a string in UTF-16 units, as {@link String#substring(int, int)} takes it. */
public record Span(int start, int end) {}
