(function_declaration name: (_) @name) @definition.function
(generator_function_declaration name: (_) @name) @definition.function
(class_declaration name: (_) @name) @definition.class
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @definition.method
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @definition.function
(variable_declarator name: (identifier) @name value: (class)) @definition.class
(variable_declarator name: (identifier) @name) @definition.variable
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @definition.function
(assignment_expression
  left: (member_expression object: (_) @receiver property: (_) @name)
  right: [(arrow_function) (function_expression)]) @definition.function
(assignment_expression
  left: (member_expression object: (_) @receiver property: (_) @name)
  right: (assignment_expression left: (member_expression) right: [(arrow_function) (function_expression)]) @shared) @definition.function
(function_expression name: (_) @skip)

; What a callback declares is local to it.
(arguments [(arrow_function) (function_expression)] @local)

(call_expression function: [(identifier) @call (member_expression property: (_) @call)] arguments: (_) @arguments)
(new_expression constructor: [(identifier) @call (member_expression property: (_) @call)])

(import_statement (import_clause (identifier) @import.default) source: (_) @import.path)
(import_statement (import_clause (namespace_import (identifier) @import.alias)) source: (_) @import.path)
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @import.name alias: (_)? @import.alias)))
  source: (_) @import.path)
(import_statement . source: (_) @import.path)
(export_statement (export_clause (export_specifier name: (_) @import.name alias: (_)? @import.alias)) source: (_) @import.path)
(export_statement "*" @import.all source: (_) @import.path)
(variable_declarator
  name: [
    (identifier) @import.alias
    (object_pattern [
      (shorthand_property_identifier_pattern) @import.name
      (pair_pattern key: (_) @import.name value: (identifier) @import.alias)])]
  value: (call_expression function: (identifier) @callee arguments: (arguments (string) @import.path))
  (#any-of? @callee "require"))

; The default export goes by the name that it was given.
(export_statement "default" [
  (identifier) @export.default
  (function_declaration name: (_) @export.default)
  (class_declaration name: (_) @export.default)])

[(comment) (string_fragment) (regex)] @skip
