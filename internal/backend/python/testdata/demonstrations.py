import tempfile
import unittest

import absolute
import numpy as np
import torch
from absolute import demonstrations, numpy_controller, torch_controller
from relative import demonstrations as relative
from relative import torch_controller as relative_controller

torch.manual_seed(0)
STATE, ACTION = torch.rand(12, 14), torch.rand(12, 14)


class Demonstrations(unittest.TestCase):
    def test_a_network_that_gives_its_labels_sends_the_recorded_actions(self):
        for module, controllers in ((demonstrations, torch_controller), (relative, relative_controller)):
            frames = torch.tensor([1, 5, 8])
            labels = module.chunk_labels(STATE, ACTION, frames)
            controller = controllers.Controller.for_simulator(module.STATE_JOINTS, "wxyz", 3)
            for row in range(4):
                self.assertEqual(controller.needs_network.tolist(), [row == 0] * 3)
                controller.observe(joint_pos=STATE[frames + row])
                sent = controller.act({"actions": labels.values}).position
                torch.testing.assert_close(sent, ACTION[frames + module.LABEL_OFFSET + row])

    def test_rows_outside_the_episode_are_padding(self):
        labels = relative.chunk_labels(STATE, ACTION, torch.tensor([0, 11]))
        self.assertEqual(labels.is_pad.tolist(), [[True] + [False] * 7, [False] * 2 + [True] * 6])
        self.assertRaises(ValueError, relative.chunk_labels, STATE, ACTION, torch.tensor([12]))
        self.assertRaises(ValueError, relative.chunk_labels, STATE, ACTION, torch.ones(12, dtype=torch.bool))

    def test_padding_does_not_change_the_loss(self):
        labels = demonstrations.chunk_labels(STATE, ACTION, torch.tensor([0, 10]))
        predicted = torch.rand(2, 8, 14, requires_grad=True)
        loss = demonstrations.masked_l1(predicted, labels)
        torch.testing.assert_close(loss, (predicted - labels.values)[~labels.is_pad].abs().mean())
        junk, pad = torch.full((2, 5, 14), torch.nan), torch.ones(2, 5, dtype=torch.bool)
        longer = demonstrations.Labels(torch.cat([labels.values, junk], 1), torch.cat([labels.is_pad, pad], 1))
        padded = demonstrations.masked_l1(torch.cat([predicted, junk], 1), longer)
        torch.testing.assert_close(padded, loss)
        padded.backward()
        self.assertEqual((predicted.grad != 0).all(2).tolist(), (~labels.is_pad).tolist())

    def test_pictures_that_were_scaled_or_misnamed_are_refused(self):
        controller = numpy_controller.Controller.for_simulator(demonstrations.STATE_JOINTS, "wxyz")
        pictures = {name: np.full(shape, 200, np.uint8) for name, shape in absolute.CAMERA_SHAPES.items()}
        controller.observe(joint_pos=STATE[0])
        self.assertEqual(controller.look(**pictures)["image"].shape, (1, 2, 3, 24, 32))
        self.assertRaises(absolute.BadPixelsError, controller.look, top=pictures["top"] / 255, wrist=pictures["wrist"])
        self.assertRaises(ValueError, controller.look, top=pictures["wrist"], wrist=pictures["top"])
        self.assertRaises(TypeError, controller.look, top=pictures["top"], hand=pictures["wrist"])
        with tempfile.TemporaryDirectory() as empty:
            self.assertRaises((OSError, absolute.ModelError), absolute.check_model, empty + "/policy.onnx")


unittest.main()
