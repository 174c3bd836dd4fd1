package rlsar

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// settings is a policy's config.yaml laid over its robot's base.yaml.
type settings struct{ policy, base *source.Node }

func (s settings) get(key string) *source.Node {
	own, inherited := s.policy.Get(key), s.base.Get(key)
	if own.Stated() || !inherited.Stated() {
		return own
	}
	return inherited
}

// readBase opens the base.yaml of a policy. The policy's key is its folder's path, such as "go2/himloco".
func readBase(policy *source.Node, c *draft.Contract) (*source.Node, error) {
	robot, _, isPolicy := strings.Cut(policy.Key, "/")
	if !isPolicy {
		return policy, nil
	}
	up := strings.Repeat("../", strings.Count(policy.Key, "/"))
	path := filepath.Join(filepath.Dir(policy.Position.File), up, "base.yaml")
	file, err := source.ReadYAML(path)
	if errors.Is(err, fs.ErrNotExist) {
		policy.Fail("the joints' names and the rate are in %s, which is missing: keep rl_sar's folders as they are",
			path)
		return nil, policy.Err()
	} else if err != nil {
		return nil, err
	}
	base := file.Get(robot)
	base.Fields()
	c.Unread(file.Unread()...)
	return base, base.Err()
}
