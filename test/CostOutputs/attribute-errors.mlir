// RUN: tilecast-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{unknown attribute '#tilecast.price'; the known ones are}}
#a = #tilecast.price<1>

// -----

// expected-error @below {{unknown attribute 'tilecast.expected_trip'; the known ones are}}
func.func private @f() attributes {tilecast.expected_trip = 3}

// -----

// expected-error @below {{'version' is given twice}}
#a = #tilecast.cost<version = 1, version = 1>

// -----

// expected-error @below {{invalid cost: the cost needs 'version'}}
#a = #tilecast.cost<>

// -----

// expected-error @below {{the cost has version 2, but only version 1 is known}}
#a = #tilecast.cost<version = 2, novelty = 1>

// -----

// expected-error @below {{the cost needs an integer for 'version'}}
#a = #tilecast.cost<version = "1">

// -----

// expected-error @below {{the cost needs an i64 for 'version'}}
#a = #tilecast.cost<version = 1 : i128>

// -----

// expected-error @below {{the cost needs three sizes for 'grid'}}
#a = #tilecast.cost<version = 1, arguments = 0, grid = [1]>

// -----

// expected-error @below {{the cost needs an i64 or a string for 'grid'}}
#a = #tilecast.cost<version = 1, arguments = 0, grid = [1, 1, 1.0]>

// -----

// expected-error @below {{the cost has a bad 'grid'}}
#a = #tilecast.cost<version = 1, arguments = 0, grid = ["undeclared", 1, 1]>

// -----

// expected-error @below {{a parameter is not a dictionary}}
#a = #tilecast.cost<version = 1, arguments = 0, parameters = ["n"]>

// -----

// expected-error @below {{a parameter has the invalid name '1n'}}
#a = #tilecast.cost<version = 1, arguments = 0, parameters = [{name = "1n"}]>

// -----

// expected-error @below {{a parameter needs one of argument, size, stride, offset, loaded, grid, block, host for 'source'}}
#a = #tilecast.cost<version = 1, arguments = 0, parameters = [{name = "n", source = "guess"}]>

// -----

// expected-error @below {{a parameter has 'argument' out of range}}
#a = #tilecast.cost<version = 1, arguments = 1,
  parameters = [{name = "n", source = "argument", argument = 1, bits = 64}]>

// -----

// expected-error @below {{a parameter has 'position' out of range}}
#a = #tilecast.cost<version = 1, arguments = 0,
  parameters = [{name = "n", source = "grid", position = 3, bits = 64}]>

// -----

// expected-error @below {{a parameter has 'max' out of range}}
#a = #tilecast.cost<version = 1, arguments = 0, parameters = [{name = "n", min = 2, max = 1}]>

// -----

// expected-error @below {{an unknown repeats the name 'n'}}
#a = #tilecast.cost<version = 1, arguments = 0,
  parameters = [{name = "n", source = "host", bits = 64}], unknowns = [{name = "n", kind = "count"}]>

// -----

// expected-error @below {{an unknown needs a number for 'default'}}
#a = #tilecast.cost<version = 1, arguments = 0, unknowns = [{name = "n", kind = "count", default = "n"}]>

// -----

// expected-error @below {{the cost declares the id 'thread_id.x'}}
#a = #tilecast.cost<version = 1, arguments = 0, grid = [1, 1, 1], block = [32, 1, 1],
  parameters = [{name = "thread_id.x", source = "host", bits = 64}]>

// -----

// expected-error @below {{the tree has an unknown field 'flop'}}
#a = #tilecast.cost<version = 1, arguments = 0, grid = [1, 1, 1], block = [1, 1, 1],
  tree = {child_loops = 0, flop = 1}>

// -----

// expected-error @below {{the tree has 0 'child_loops'}}
#a = #tilecast.cost<version = 1, arguments = 0, grid = [1, 1, 1], block = [1, 1, 1],
  tree = {child_loops = 1}>

// -----

// expected-error @below {{a node has a negative 'count'}}
#a = #tilecast.cost<version = 1, arguments = 0, grid = [1, 1, 1], block = [1, 1, 1],
  tree = {children = [{kind = "branch", count = -1}]}>

// -----

// expected-error @below {{a node is at 'level' 1}}
#a = #tilecast.cost<version = 1, arguments = 0, grid = [1, 1, 1], block = [1, 1, 1],
  tree = {children = [{kind = "loop", id = 0, level = 2, count = 4}]}>

// -----

// expected-error @below {{a node has the 'id' 0 out of program order}}
#a = #tilecast.cost<version = 1, arguments = 0, grid = [1, 1, 1], block = [1, 1, 1],
  tree = {children = [{kind = "loop", id = 0, level = 1, child_loops = 0, count = 4},
                      {kind = "loop", id = 0, level = 1, child_loops = 0, count = 4}]}>

// -----

// A guess cannot be passed off as a fact.
// expected-error @below {{the cost has the 'certainty' "estimate" by its unknowns}}
#a = #tilecast.cost<version = 1, certainty = "exact", arguments = 0, grid = [1, 1, 1], block = [1, 1, 1],
  unknowns = [{name = "n", kind = "count", default = 16, certainty = "estimate", reason = "data"}],
  tree = {child_loops = 0, flops = "n"}>

// -----

// expected-error @below {{'tilecast.cost' is invalid: the cost needs 'arguments'}}
func.func private @f() attributes {tilecast.cost = {version = 1}}

// -----

// expected-error @below {{'tilecast.cost' belongs on a kernel or a launch}}
module attributes {tilecast.cost = {}} {}

// -----

// expected-error @below {{'tilecast.loops' must be an array of dictionaries with 'id', 'level' and 'count'}}
func.func private @f() attributes {tilecast.loops = [{id = 0}]}

// -----

// expected-error @below {{'tilecast.prediction' must be a dictionary with 'target', and 'time_us' or 'reason'}}
func.func private @f() attributes {tilecast.prediction = 3.0}

// -----

// expected-error @below {{'tilecast.costs' must be a dictionary on a module}}
func.func private @f() attributes {tilecast.costs = {}}

// -----

// expected-error @below {{'tilecast.costs' has an invalid entry for 'k': it needs 'fingerprint'}}
module attributes {tilecast.costs = {k = {module = "m", function = "k"}}} {}

// -----

// expected-error @below {{'tilecast.costs' has an invalid entry for 'k': the cost is not a dictionary}}
module attributes {tilecast.costs = {k = {module = "m", function = "k", fingerprint = "0", cost = 1}}} {}

// -----

// expected-error @below {{'tilecast.cost_of' must be a string on a function}}
func.func private @f() attributes {tilecast.cost_of = 1}
