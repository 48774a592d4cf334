<?xml version="1.0" encoding="utf-8"?>
{% macro counts(cases, outcomes) %}
tests="{{ cases | length }}" {% for attribute, outcome in outcomes %}{{ attribute }}="{{ cases | selectattr("outcome", "eq", outcome) | list | length }}" {% endfor %}time="0"
{%- endmacro %}
{# The schema of Jenkins's xUnit plugin allows `skipped` on a suite, but not on the root. #}
{% set bad = [("failures", "failure"), ("errors", "error")] %}
{% set all = suites(d, only) %}
<testsuites name="tournament" {{ counts(all | sum("cases", start=[]), bad) }}>
  {% for suite in all %}
  <testsuite name="{{ suite.name }}" {{ counts(suite.cases, bad + [("skipped", "skipped")]) }}>
    <properties>
      {% for name, value in suite.properties.items() %}
      <property name="{{ name }}" value="{{ value }}"/>
      {% endfor %}
    </properties>
    {% for case in suite.cases %}
    <testcase classname="{{ suite.name }}" name="{{ case.name }}" time="0">
      {% if case.outcome %}
      <{{ case.outcome }} message="{{ case.text.partition("\n")[0] | clip(300) }}">{{ case.text }}</{{ case.outcome }}>
      {% else %}
      <system-out>{{ case.text }}</system-out>
      {% endif %}
    </testcase>
    {% endfor %}
  </testsuite>
  {% endfor %}
</testsuites>
