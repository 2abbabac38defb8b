"""From a field of a rendered object back to the lines of the chart and its values. Only findings ask."""
