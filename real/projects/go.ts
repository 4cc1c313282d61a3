import { join } from 'node:path';
import { forEachFruit, type Recipe } from './recipe.ts';
import { ask, firstOnPath, fromDebian } from './toolchains.ts';

export const go: Recipe = {
  name: 'Go',
  async toolchain() {
    await fromDebian('golang-go');
    return firstOnPath(join(ask('go', 'env', 'GOROOT'), 'bin'));
  },
  // Go's telemetry starts a process that goes on writing in the home folder after the command has ended.
  inHome: { '.config/go/telemetry/mode': 'off' },
  files: {
    'go.mod': `module example.com/shop

go 1.19

require (
	github.com/shopspring/decimal v1.4.0
	github.com/stretchr/testify v1.9.0
)
`,
    ...forEachFruit((fruit) => [
      `${fruit}_test.go`,
      `package shop

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func Test_${fruit}(t *testing.T) {
	t.Log("price of ${fruit} is", ${fruit}())
	assert.Positive(t, ${fruit}())
}
`,
    ]),
  },
  source: (fruit, price) => ({
    path: `${fruit}.go`,
    content: `package shop

import "github.com/shopspring/decimal"

func ${fruit}() int64 {
	return decimal.RequireFromString("${price}.00").IntPart()
}
`,
  }),
  install: 'go mod tidy',
  test: 'go test -v ./...',
  fetches: /go: downloading/,
};
