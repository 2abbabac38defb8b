"""The words in which helm, and its template, YAML and schema libraries, say why a chart does not render."""

_WORDS = """
a action additional alias all allOf allowed an anchor and any anyOf apiVersion are args argument arguments
array as assign associated at bad base64 be because beginning between block bool boolean break build but by
byte call calling can cannot certificate character characters chart charts checking closing coalesce colon
command comment comparison complex const constant contain context control convert converting could data
decode decoding define defined definition dependencies dependency deprecated destination did directory
divide document does don duplicate during element else empty end entry enum EOF error escape evaluate
evaluating exceeded exclusiveMaximum exclusiveMinimum executable executing execution expected failed false
fetch field file find float64 flow following for format found from function give go got gotpl has have helm
host if ignoring illegal in include incompatible indentation index indicator INFO input installable int
int64 integer interface into invalid is items iterate JSON json key kind Kubernetes kubeVersion left length
level library line load longer looking map mapping match matched maximum maxItems maxLength may meet
metadata method minimum minItems minLength missing msg multipleOf must name need nested nil no node non none
not null number object occurred of on one oneOf only operand or out over overwrite paren parse parsing
pattern pipeline pointer properties property quoted range read reference referenced reflect regex regexp
release releaseutil rendering repetition required requires right run runtime s scalar schema semantic seq
sequence set SimpleHead skipped slice specifications stage start str stream string struct syntax t tab table
template than that the this time to token too true type types unable unclosed undefined unexpected unknown
unmarshal unmarshaling unsupported unterminated untyped url use UTF util valid validation value values
variable version violates want warning was which while with wrong YAML yaml you zero
"""

HELM_WORDS = frozenset(spelling for word in _WORDS.split() for spelling in (word, word.capitalize()))
