package project

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// VenvDir is the Python environment that a set-up command may make in the workspace.
const VenvDir = ".venv"

// pipInstall takes from the machine's Python what that has already.
const pipInstall = "python3 -m venv --system-site-packages " + VenvDir + " && echo '*' >" + VenvDir + "/.gitignore && " + VenvDir + "/bin/pip install -q "

// RequirementFiles are those that the detected set-up gives to pip.
var RequirementFiles = []string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt"}

func detectPython(fsys fs.FS) (setup string, checks []string) {
	if !has(fsys, "pyproject.toml", "setup.py", "pytest.ini", "requirements.txt") {
		return "", nil
	}
	run, runner := "python3 -m ", pythonTestRunner(fsys)
	switch needs := pipArguments(fsys); {
	case has(fsys, "uv.lock"):
		run = "uv run python -m "
	case has(fsys, "poetry.lock"):
		setup, run = "poetry install", "poetry run python -m "
	case runner == "" && has(fsys, "go.mod", "package.json", "Cargo.toml"):
		// Its Python is some side tool, such as the one that makes its manual.
	case needs != "" && runner == "pytest":
		setup = pipInstall + needs + " pytest"
	case needs != "":
		setup = pipInstall + needs
	}
	if runner == "" {
		return setup, nil
	}
	return setup, []string{run + runner}
}

// pipArguments names what a project declares that it needs.
func pipArguments(fsys fs.FS) string {
	var args []string
	for _, name := range RequirementFiles {
		if has(fsys, name) {
			args = append(args, "-r "+name)
		}
	}
	// Of an extra that the package lacks, pip only warns.
	if has(fsys, "setup.py") || strings.Contains(textOf(fsys, "pyproject.toml"), "[build-system]") {
		args = append(args, "-e '.[test,tests,dev]'")
	}
	return strings.Join(args, " ")
}

// pythonTestRunner returns the module that runs the tests, with its arguments, or "".
func pythonTestRunner(fsys fs.FS) string {
	mentionsPytest := func(name string) bool { return strings.Contains(textOf(fsys, name), "pytest") }
	if has(fsys, "pytest.ini", "conftest.py") || mentionsPytest("pyproject.toml") || slices.ContainsFunc(RequirementFiles, mentionsPytest) {
		return "pytest"
	}
	// unittest finds no plain test functions, and older versions then pass.
	test := findFile(fsys, ".", isPythonTest)
	if !strings.Contains(textOf(fsys, test), "unittest") {
		if test == "" && !has(fsys, "pyproject.toml") {
			return ""
		}
		return "pytest"
	}
	if dir, _, nested := strings.Cut(test, "/"); nested && (dir == "tests" || dir == "test") && !has(fsys, dir+"/__init__.py") {
		return "unittest discover -s " + dir
	}
	return "unittest"
}

func isPythonTest(name string) bool { return path.Ext(name) == ".py" && isTest(name) }
