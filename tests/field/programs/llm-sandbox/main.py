from llm_sandbox import SandboxSession

with SandboxSession(lang="python") as session:
    print(session.run("print(6 * 7)").stdout)
