// What game scripts do: method calls, small objects, lists, maps, strings, closures and fibers.

class Dice {
  construct new(seed) { _state = seed }
  roll(sides) {
    _state = _state * 16807 % 2147483647
    return _state % sides
  }
}

class Walker {
  construct new(dice) {
    _position = dice.roll(1000)
    _speed = dice.roll(9) - 4
  }
  position { _position }
  update() {
    _position = _position + _speed
    if (_position < 0 || _position > 1000) _speed = -_speed
  }
}

class Sleeper is Walker {
  construct new(dice) {
    super(dice)
    _awake = false
  }
  update() {
    _awake = !_awake
    if (_awake) super.update()
  }
}

class Tree {
  construct new(key) { _key = key }
  insert(key) {
    if (key < _key) {
      _left = _left ? _left.insert(key) : Tree.new(key)
    } else {
      _right = _right ? _right.insert(key) : Tree.new(key)
    }
    return this
  }
  height { 1 + (_left ? _left.height : 0).max(_right ? _right.height : 0) }
}

class Workload {
  static simulate(dice) {
    var actors = (1..500).map {|i| dice.roll(3) == 0 ? Sleeper.new(dice) : Walker.new(dice) }.toList
    for (tick in 1..500) {
      for (actor in actors) actor.update()
    }
    return actors.reduce(0) {|sum, actor| sum + actor.position.abs }
  }

  static search(dice) {
    var tree = Tree.new(50000)
    for (i in 1..15000) tree.insert(dice.roll(100000))
    return tree.height
  }

  static tally(dice) {
    var counts = {}
    for (i in 1..20000) {
      var name = "item %(dice.roll(3000))"
      counts[name] = (counts[name] || 0) + 1
    }
    return counts.values.toList.sort()[-1] + counts.count
  }

  static generate(dice) {
    var source = Fiber.new {
      while (true) Fiber.yield(dice.roll(100))
    }
    return (1..50000).reduce(0) {|sum, i| sum + source.call() }
  }

  static run(seed) {
    var dice = Dice.new(seed)
    return simulate(dice) + search(dice) + tally(dice) + generate(dice)
  }
}
