"""One module per API group, named `<group>` or `<group>_<part>`. registry.py says what they hold."""
