// flags:
pdl.pattern @named : benefit(2) {
  %type = type : i32
  %types = types
  %one = operand : %type
  %rest = operands : %types
  %attr = attribute
  %root = operation "demo.op"(%one, %rest : !pdl.value, !pdl.range<value>) {"key" = %attr} -> (%type : !pdl.type)
  %first = result 0 of %root
  %all = results of %root
  %some = results 1 of %root -> !pdl.value
  apply_native_constraint "check"(%first, %all, %some : !pdl.value, !pdl.range<value>, !pdl.value) {isNegated = true}
  rewrite %root {
    %constant = attribute = 1 : i32
    %range = range %one, %rest : !pdl.value, !pdl.range<value>
    %none = range : !pdl.range<type>
    %made = apply_native_rewrite "make"(%constant : !pdl.attribute) : !pdl.operation
    replace %root with %made
    replace %made with (%range : !pdl.range<value>)
    erase %made
  }
}
pdl.pattern : benefit(0) {
  %root = operation
  rewrite %root with "external"(%root : !pdl.operation)
}
