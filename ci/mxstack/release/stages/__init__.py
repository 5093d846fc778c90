"""One line of stages: resolve, plan, build, check, pack, upload, record.

Each takes the results of earlier ones, and a command goes as far along the line as it needs.
"""
