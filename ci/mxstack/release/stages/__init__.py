"""The release pipeline: resolve, plan, build, check, pack, upload, record.

Each stage takes the results of earlier ones. A command runs only the stages that it needs.
"""
