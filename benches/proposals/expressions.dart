// Builds, simplifies and evaluates expression trees, and tallies their values in a hash map:
// class hierarchies, type tests, closures and collections as Dart's compiler emits them.
import 'dart:_wasm';

sealed class Expression {
  int evaluate(List<int> variables);
}

class Constant extends Expression {
  final int value;
  Constant(this.value);
  @override
  int evaluate(List<int> variables) => value;
}

class Variable extends Expression {
  final int index;
  Variable(this.index);
  @override
  int evaluate(List<int> variables) => variables[index];
}

class Sum extends Expression {
  final Expression left, right;
  Sum(this.left, this.right);
  @override
  int evaluate(List<int> variables) => left.evaluate(variables) + right.evaluate(variables);
}

class Product extends Expression {
  final Expression left, right;
  Product(this.left, this.right);
  @override
  int evaluate(List<int> variables) => left.evaluate(variables) * right.evaluate(variables);
}

Expression build(int depth, int seed) {
  if (depth == 0) return seed % 7 < 5 ? Variable(seed & 3) : Constant(seed % 3);
  final left = build(depth - 1, seed * 5 + 1), right = build(depth - 1, seed * 3 + 2);
  return depth.isEven ? Sum(left, right) : Product(left, right);
}

Expression add(Expression left, Expression right) => switch ((left, right)) {
  (Constant(value: 0), _) => right,
  (_, Constant(value: 0)) => left,
  (Constant(value: final a), Constant(value: final b)) => Constant(a + b),
  _ => Sum(left, right),
};

Expression multiply(Expression left, Expression right) => switch ((left, right)) {
  (Constant(value: 0), _) || (_, Constant(value: 1)) => left,
  (_, Constant(value: 0)) || (Constant(value: 1), _) => right,
  _ => Product(left, right),
};

Expression derive(Expression of, int by) => switch (of) {
  Constant() => Constant(0),
  Variable(:final index) => Constant(index == by ? 1 : 0),
  Sum(:final left, :final right) => add(derive(left, by), derive(right, by)),
  Product(:final left, :final right) => add(
    multiply(derive(left, by), right),
    multiply(left, derive(right, by)),
  ),
};

@pragma('wasm:export', 'run')
WasmI64 run() {
  final tally = <int, int>{};
  for (var round = 0; round < 40000; round++) {
    final variables = List.generate(4, (index) => round + index);
    final formula = build(7, round);
    final slopes = Iterable.generate(4, (by) => derive(formula, by));
    for (final value in slopes.map((slope) => slope.evaluate(variables))) {
      tally.update(value % 1021, (count) => count + 1, ifAbsent: () => 1);
    }
  }
  return WasmI64.fromInt(tally.entries.fold(0, (sum, entry) => sum * 31 + entry.key * entry.value));
}

void main() {}
